// The source of a report: the answers that recording.py wrote into its file.

import { commandBox, quoted } from "./commands.js";
import { Problem } from "./problem.js";
import { apart, counted, number } from "./wording.js";

const HAS_NO_ALERTS = "A report has no alerts. The live explorer has them:";

/** @param {string} base64 */
function bytesOf(base64) {
  const letters = atob(base64);
  return new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
}

/**
 * The command that writes this report again, with one more word.
 * @param {Recording} recording @param {string} word
 */
const addingWord = ({ flags }, word) =>
  ["driftvec report", ...[...flags, `--word=${word}`].map(quoted), "--out report.html"].join(" ");

/**
 * What a reader is told of an answer that was not recorded.
 * @param {Recording} recording @param {string} question @param {Record<string, string>} given
 */
function notRecorded(recording, question, { word, from, to, by, first, second, span, at, where }) {
  if (word && (by || where))
    return new Problem(
      "This report does not hold that comparison. The live explorer has it:",
      "driftvec serve",
    );
  if (word)
    return new Problem(
      `This report had no room for that. To add it for “${apart(word)}”, run:`,
      addingWord(recording, word),
    );
  /** @type {Record<string, string[]>} */
  const flags = {
    changes: ["--span", span],
    compare: ["--by", by, first, second, "--span", span],
    drift: ["--from", from, "--to", to],
    trending: ["--at", at],
  };
  const words = flags[question].map(quoted);
  return new Problem(
    "This report does not hold that list. The live explorer has it, and so does:",
    `driftvec ${question} ${words.join(" ")}`,
  );
}

/** @implements {Source} */
export class RecordedSource {
  #recording;
  /** The covered words, the most wanted first, each with its vectors. */
  #words;

  /** @param {Recording} recording */
  constructor(recording) {
    this.#recording = recording;
    this.#words = new Map(recording.words);
    this.overview = recording.overview;
    this.start = recording.start;
    const shown = this.overview.periods.length;
    this.footnote = [
      `This report covers ${shown < recording.storePeriods ? `${shown} of ` : ""}the store’s ` +
        `${counted(recording.storePeriods, "period")}, and ${number(this.#words.size)} of its words. For every word, run:`,
      commandBox("driftvec serve"),
    ];
  }

  /** @param {string} packed JSON, in gzip, in base64. */
  static async open(packed) {
    const json = new Blob([bytesOf(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new RecordedSource(await new Response(json).json());
  }

  /** @param {string} word */
  covers(word) {
    return this.#words.has(word);
  }

  /** @param {keyof Rows} question @param {Arguments} given @returns {Promise<Answer<any>>} */
  async ask(question, given) {
    const { k, sense, hindsight, ...subject } = /** @type {Record<string, string>} */ (given);
    if (question === "find") return { rows: [this.#find(subject.word)], notes: [] };
    if (question === "completions") return { rows: this.#completions(subject.start), notes: [] };
    if (question === "similarity") return { rows: this.#cosines(subject.word, subject.other), notes: [] };
    if (question === "neighbours") return this.ask("history", given);
    if (question === "event" || question === "muted") return { rows: [], notes: [] };
    if (question === "events") throw new Problem(HAS_NO_ALERTS, "driftvec serve");
    const values = Object.keys(subject)
      .toSorted()
      .map((name) => subject[name]);
    const answer = this.#recording.answers[[question, ...values].join("\n")];
    if (!answer) throw notRecorded(this.#recording, question, subject);
    if (!sense) return answer;
    const passages = /** @type {Passage[]} */ (answer.rows);
    if (passages.some((passage) => passage.sense === undefined))
      throw notRecorded(this.#recording, question, subject);
    return { ...answer, rows: passages.filter((passage) => passage.sense === Number(sense)) };
  }

  async write() {
    return Promise.reject(new Problem(HAS_NO_ALERTS, "driftvec serve"));
  }

  /**
   * Only the store's tokenizer knows what word a text is. So a word that is merely alike is offered, not shown.
   * @param {string} typed @returns {Finding}
   */
  #find(typed) {
    const recorded = new Map(this.#recording.spellings).get(typed);
    const word = [recorded, typed, typed.toLowerCase()].find((spelling) => spelling && this.covers(spelling));
    if (word) return { word, hasVector: Object.keys(this.#words.get(word) ?? {}).length > 0 };
    const alike = new Intl.Collator("en", { sensitivity: "base", ignorePunctuation: true });
    const near = [...this.#words.keys()].filter((other) => alike.compare(other, typed) === 0).slice(0, 3);
    const reason = `“${apart(typed)}” is not in this report. If the store has it, this adds it:`;
    return { word: null, reason, command: addingWord(this.#recording, typed), near };
  }

  /** @param {string} start */
  #completions(start) {
    const starts = [start, start.toLowerCase()];
    const words = [...this.#words.keys()].filter((word) =>
      starts.some((spelled) => word.startsWith(spelled)),
    );
    return words.slice(0, 10).map((word) => ({ word }));
  }

  /**
   * There are too many pairs of words to record, so this one answer is worked out here.
   * @param {string} word @param {string} other
   */
  #cosines(word, other) {
    const [firsts, seconds] = [word, other].map((name) => this.#words.get(name) ?? {});
    const shared = Object.keys(firsts).filter((slice) => slice in seconds);
    return shared.map((slice) => {
      const [first, second] = [firsts[slice], seconds[slice]].map(
        (text) => new Int8Array(bytesOf(text).buffer),
      );
      const product = first.reduce((total, value, index) => total + value * second[index], 0);
      return { slice, score: product / (Math.hypot(...first) * Math.hypot(...second) || 1) };
    });
  }
}
