// A report's tables, as tables.py packs them. A word is a place in the names, and a slice one in the periods.

import { dot, unit } from "./vectors.js";

const NO_NEIGHBOUR = 65535;
const NO_SCORE = -32768;

/** @param {string} text */
function decoded(text) {
  const letters = atob(text);
  return new Uint8Array(letters.length).map((_, place) => letters.charCodeAt(place)).buffer;
}

export class Tables {
  /** @param {ReportData} data */
  constructor({ tables, names, covered, overview }) {
    this.names = names;
    this.covered = covered;
    this.cells = covered * overview.periods.length;
    this.vectors = new Int8Array(decoded(tables.vectors));
    this.counts = new Int32Array(decoded(tables.counts));
    this.neighbours = new Uint16Array(decoded(tables.neighbours));
    this.scores = new Int16Array(decoded(tables.scores));
  }

  /**
   * @param {Int8Array | Int16Array | Uint16Array | Int32Array} table
   * @param {number} slice @param {number} word
   */
  #cell(table, slice, word) {
    const size = table.length / this.cells;
    const start = (slice * this.covered + word) * size;
    return Array.from(table.subarray(start, start + size));
  }

  /**
   * It is -1 if the slice does not have the word.
   * @param {number} slice @param {number} word
   */
  count(slice, word) {
    return this.counts[slice * this.covered + word];
  }

  /** @param {number} slice @param {number} word */
  vector(slice, word) {
    return unit(this.#cell(this.vectors, slice, word));
  }

  /** @param {number} slice @param {number} word */
  neighboursOf(slice, word) {
    const places = this.#cell(this.neighbours, slice, word).filter((other) => other !== NO_NEIGHBOUR);
    return places.map((other) => this.names[other]);
  }

  /** @param {number} slice @param {number} word */
  score(slice, word) {
    const [score] = this.#cell(this.scores, slice, word);
    return score === NO_SCORE ? null : score / 100;
  }

  /**
   * Among the covered words that the slice used.
   * @param {number} slice @param {number} word @param {number} most
   */
  nearest(slice, word, most) {
    const centre = this.vector(slice, word);
    return Array.from({ length: this.covered }, (_, other) => other)
      .filter((other) => other !== word && this.count(slice, other) > 0)
      .map((other) => ({ other, cosine: dot(centre, this.vector(slice, other)) }))
      .sort((first, second) => second.cosine - first.cosine)
      .slice(0, most)
      .map(({ other }) => other);
  }
}
