// The figures on a word's page.

import { addressOf, addressWith, currentAddress, go } from "./address.js";
import { figureCard } from "./cards.js";
import { lineChart, nearestWords } from "./charts.js";
import { html } from "./dom.js";
import { pathMap } from "./maps.js";
import { quotes } from "./passages.js";
import { spanOver } from "./periods.js";
import { Problem } from "./problem.js";
import { offerCompletions } from "./search.js";
import { senseInWords, sensesChart } from "./sense-chart.js";
import { apart, counted, number } from "./wording.js";

// The score that chance passes once in a thousand tries.
const CHANCE = 3.09;
const [TOO_FEW, NOT_USED] = ["There are too few uses to tell.", "The word was not used in these periods."];

export class WordFigures {
  #field = html("input", { id: "other", "aria-label": "A second word", dir: "auto", autocomplete: "off" });
  /** @type {ReturnType<typeof figureCard> | undefined} */
  #similarity;

  /** @param {Source} source @param {string} word @param {Period[]} periods Those that are drawn.
   * @param {string} searched The span in which its changes are searched for. It may be longer.
   * @param {boolean} hasVector */
  constructor(source, word, periods, searched, hasVector) {
    this.source = source;
    this.word = word;
    this.periods = periods;
    this.span = spanOver(periods);
    this.named = `“${apart(word)}”`;
    this.searched = searched;
    this.history = source.ask("history", { word, span: searched, k: 1, hindsight: false });
    this.neighbours = (hasVector ? source.ask("neighbours", { word, span: this.span }) : this.history)
      .then(({ rows }) => rows.filter((step) => step.count && step.neighbors.length))
      .catch(() => []);
    this.senses = source.overview.hasSenses
      ? source.ask("senses", { word, span: this.span })
      : Promise.resolve({ rows: [], notes: [] });
  }

  /**
   * A word that is too rare to have a history may still have senses.
   * @returns {Promise<Time>}
   */
  async #time() {
    const { rows } = await this.history.catch(() => ({ rows: [] }));
    const names = new Set(this.periods.map(({ name }) => name));
    const changes = rows
      .filter((step) => step.change_point && names.has(step.slice))
      .map((step) => step.slice);
    return {
      periods: this.periods,
      changes,
      addressOf: (at, sense) => addressWith({ at, sense: String(sense ?? "") }),
    };
  }

  /** The end of a caption. */
  async #rules() {
    return (await this.#time()).changes.length ? " A dashed line marks a change." : "";
  }

  #wordAddress = (/** @type {string} */ word) => (this.source.covers(word) ? addressOf({ word }) : null);

  shares() {
    return figureCard("senses", "Its senses", async () => {
      const { rows, notes } = await this.senses;
      const passages = rows.map((sense) => [
        html("h5", {}, senseInWords(sense, 4)),
        quotes(this.source.overview, this.word, sense.examples),
      ]);
      return {
        title: `The senses of ${this.named}`,
        caption: `Each sense’s share of the word’s uses, with its 95% interval. The less sure a bar, the paler.${await this.#rules()}`,
        empty: !rows.length && TOO_FEW,
        chart: sensesChart(await this.#time(), rows),
        notes,
        below: html("details", { id: "typical" }, html("summary", {}, "Passages for each sense"), passages),
      };
    }).element;
  }

  nearest() {
    return figureCard("nearest", "Its nearest words", async () => {
      const steps = await this.neighbours;
      return {
        title: `The words nearest to ${this.named}`,
        caption: `The words that were used most like it. Blue ones are new since the column before.${await this.#rules()}`,
        empty: !steps.length && TOO_FEW,
        chart: nearestWords(await this.#time(), steps, this.#wordAddress),
      };
    }).element;
  }

  path() {
    return figureCard("path", "Its path", async () => {
      const { rows } = await this.source.ask("path", { word: this.word, span: this.span });
      return {
        title: `The path of ${this.named}`,
        caption:
          "Each dot is the word in one period, among words that were near it. The largest is the newest.",
        empty: !rows.length && NOT_USED,
        chart: pathMap(await this.#time(), rows, this.#wordAddress),
      };
    }).element;
  }

  frequency() {
    return figureCard("frequency", "How often it was used", async () => {
      const counts = new Map((await this.history).rows.map((step) => [step.slice, step.count]));
      const points = new Map();
      for (const { name, tokens } of this.periods) {
        const count = counts.get(name) ?? 0;
        const value = (1e6 * count) / (tokens || 1);
        points.set(name, {
          value,
          tip: `${counted(count, "use")}, ${number(Math.round(value))} in a million`,
        });
      }
      return {
        title: `How often ${this.named} was used`,
        caption: `Uses in a million words.${await this.#rules()}`,
        chart: lineChart(await this.#time(), points),
      };
    }).element;
  }

  drift() {
    return figureCard("drift", "Signs of change", async () => {
      const points = new Map();
      for (const { slice, drift } of (await this.history).rows) {
        if (drift !== null && this.periods.some(({ name }) => name === slice))
          points.set(slice, { value: drift, tip: drift > CHANCE ? "beyond chance" : "within chance" });
      }
      return {
        title: `Signs of change in ${this.named}`,
        caption: `How surely each period differs from those just before. The shaded band may be chance.${await this.#rules()}`,
        empty: !points.size && TOO_FEW,
        chart: lineChart(await this.#time(), points, CHANCE),
      };
    }).element;
  }

  /** The word in the field, or else the newest neighbour that has a page. */
  async #secondWord() {
    const field = this.#field;
    const neighbours = (await this.neighbours).toReversed().flatMap((step) => step.neighbors);
    field.placeholder = neighbours.find((word) => this.source.covers(word)) ?? this.word;
    const [found] = (await this.source.ask("find", { word: field.value.trim() || field.placeholder })).rows;
    if (found.word !== null && !found.hasVector)
      throw new Problem(`“${apart(found.word)}” has no vector. Choose a single word that is used often.`);
    if (found.word !== null) return found.word;
    const hint = found.near.length ? ` Did you mean ${found.near.map(apart).join(" or ")}?` : "";
    throw new Problem(found.reason + hint, found.command);
  }

  similarity() {
    const field = this.#field;
    field.value = currentAddress().get("other") ?? "";
    field.addEventListener("change", () => go(addressWith({ other: field.value.trim() })));
    this.#similarity = figureCard(
      "similarity",
      ["Likeness to ", field, offerCompletions(this.source, field)],
      async () => {
        const other = await this.#secondWord();
        const { rows, notes } = await this.source.ask("similarity", {
          word: this.word,
          other,
          span: this.span,
          hindsight: true,
        });
        const points = new Map(
          rows.map(({ slice, score }) => [slice, { value: score, tip: score.toFixed(2) }]),
        );
        return {
          title: `The likeness of ${this.named} to “${apart(other)}”`,
          caption: `At 1 the two words are used alike, and at 0 they are unrelated.${await this.#rules()}`,
          empty: !points.size && "No period used both words.",
          chart: lineChart(await this.#time(), points),
          notes,
        };
      },
    );
    return this.#similarity.element;
  }

  /** @param {string} typed */
  showSecondWord(typed) {
    this.#field.value = typed;
    this.#similarity?.show();
  }
}
