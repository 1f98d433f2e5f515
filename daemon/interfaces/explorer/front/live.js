// The source of a live page: the server's API.

import { Outage, Problem } from "./problem.js";
import { fetchSignedIn } from "./sign-in.js";

const RETRIES = 20;
const MOST_REMEMBERED = 200;
const PAGES_OWN = "overview pulse events event cohorts completions find neighbours path".split(" ");
/** Their answers change between commits. */
const NEVER_REMEMBERED = ["events", "event", "muted"];
/** They read the whole store, and a few seconds of new text hardly change them. */
const KEPT_FOR_A_PERIOD = ["changes", "cohorts"];
const QUICK = [...NEVER_REMEMBERED, "completions"];
/** A browser opens six connections to a server. Slow questions must leave some for the pulse and for marks. */
const MOST_SLOW_AT_ONCE = 4;
const MOST_SILENT_SECONDS = 10;
const SECONDS_BETWEEN_TRIES = 2;
const PROXY_HAS_NO_SERVER = 502;

/** @param {number} seconds */
export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

/**
 * @param {string} question @param {Arguments} given @param {{method?: string, seconds?: number}} how
 * @returns {Promise<{rows: any, notes: string[], commit: string | null}>}
 */
async function request(question, given = {}, how = {}) {
  const query = new URLSearchParams(Object.entries(given).map(([name, value]) => [name, String(value)]));
  const route = `${PAGES_OWN.includes(question) ? "explorer" : "api"}/${question}?${query}`;
  for (let tries = 0; ; tries++) {
    // Without the name and password that the page's own address may have, which `fetch` refuses.
    const { response, text } = await fetchSignedIn(new URL(route, location.origin + location.pathname), how);
    const wait = Number(response.headers.get("Retry-After"));
    if (wait && tries < RETRIES) {
      await pause(wait);
      continue;
    }
    if (response.status === PROXY_HAS_NO_SERVER) throw new Outage();
    if (!response.headers.get("Content-Type")?.includes("json"))
      throw new Problem(`The server answered ${response.status}.`);
    const body = JSON.parse(text);
    if (!response.ok) throw new Problem(body.error);
    const notes = JSON.parse(response.headers.get("Driftvec-Notes") ?? "[]");
    return { rows: body, notes, commit: response.headers.get("Driftvec-Commit") };
  }
}

/**
 * A question outlasts an outage: it is asked again until the server is back.
 * @param {string} question @param {Arguments} given
 */
async function patiently(question, given = {}) {
  for (;;) {
    try {
      return await request(question, given);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      await pause(SECONDS_BETWEEN_TRIES);
    }
  }
}

/** @type {(() => void)[]} */
const waiting = [];
let slowUnderWay = 0;

/**
 * The newest question goes first, since the reader may have left the views that asked the others.
 * @param {string} question @param {Arguments} given
 */
async function inTurn(question, given) {
  if (slowUnderWay < MOST_SLOW_AT_ONCE) slowUnderWay++;
  else await new Promise((resume) => waiting.push(() => resume(null)));
  try {
    return await patiently(question, given);
  } finally {
    const next = waiting.pop();
    if (next) next();
    else slowUnderWay--;
  }
}

/** @implements {Source} */
export class LiveSource {
  footnote = "This page covers every word in the store, and follows new text as it is learned.";
  /** @type {Map<string, ReturnType<typeof request>>} */
  #answers = new Map();
  #commit;
  /** It is called after each mark or mute. */
  onWritten = () => {};

  /** @param {Overview} overview @param {string | null} commit */
  constructor(overview, commit) {
    this.overview = overview;
    this.#commit = commit;
  }

  static async open() {
    const { rows, commit } = await patiently("overview");
    return new LiveSource(rows, commit);
  }

  /**
   * Take in what the store has learned since. A server that is slow to say so counts as an outage.
   * @returns {Promise<Pulse>}
   */
  async refresh() {
    const how = { seconds: MOST_SILENT_SECONDS };
    const pulse = await request("pulse", {}, how);
    if (pulse.commit !== this.#commit) {
      const { rows, commit } = await request("overview", {}, how);
      const isSamePeriod = rows.periods.at(-1)?.name === this.overview.periods.at(-1)?.name;
      for (const key of this.#answers.keys())
        if (!(isSamePeriod && KEPT_FOR_A_PERIOD.includes(JSON.parse(key)[0]))) this.#answers.delete(key);
      [this.overview, this.#commit] = [rows, commit];
    }
    return pulse.rows;
  }

  covers() {
    return true;
  }

  /** @param {keyof Rows} question @param {Arguments} given */
  ask(question, given) {
    if (NEVER_REMEMBERED.includes(question)) return patiently(question, given);
    const key = JSON.stringify([question, given]);
    if (this.#answers.size >= MOST_REMEMBERED) this.#answers.clear();
    const answer = this.#answers.get(key) ?? (QUICK.includes(question) ? patiently : inTurn)(question, given);
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.delete(key));
    return answer;
  }

  /** @param {Command} command */
  async write([name, given]) {
    const { notes } = await request(name, given, { method: "POST", seconds: 2 * MOST_SILENT_SECONDS });
    this.onWritten();
    return notes;
  }
}
