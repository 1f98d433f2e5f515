// A report cannot run the test of meaning. For two spans that it has no list for, it ranks by the vectors.

import { dot, unit } from "./vectors.js";
import { sum } from "./wording.js";

const LEAST_USES = 20;

/**
 * The mean of a word's vectors, weighted by its uses.
 * @param {import("./tables.js").Tables} tables @param {number[]} slices @param {number} word
 */
function summary(tables, slices, word) {
  const counts = slices.map((slice) => Math.max(tables.count(slice, word), 0));
  if (sum(counts) < LEAST_USES) return null;
  const vectors = slices.map((slice) => tables.vector(slice, word));
  const mean = vectors[0].map((_, place) => sum(vectors.map((vector, own) => counts[own] * vector[place])));
  return { vector: unit(mean), busiest: slices[counts.indexOf(Math.max(...counts))] };
}

/**
 * The words whose vectors are farthest apart.
 * @param {import("./tables.js").Tables} tables @param {number[]} earlier @param {number[]} later @param {number} most
 * @returns {Change[]}
 */
export function roughChanges(tables, earlier, later, most) {
  const moves = tables.names.slice(0, tables.covered).flatMap((name, word) => {
    const before = summary(tables, earlier, word);
    const after = before && summary(tables, later, word);
    return before && after ? [{ name, word, before, after, cosine: dot(before.vector, after.vector) }] : [];
  });
  return moves
    .sort((first, second) => first.cosine - second.cosine)
    .slice(0, most)
    .map(({ name, word, before, after }) => ({
      word: name,
      kind: "unknown",
      phrase: null,
      change: null,
      q_value: null,
      before: tables.neighboursOf(before.busiest, word).slice(0, 5),
      after: tables.neighboursOf(after.busiest, word).slice(0, 5),
      examples: { before: [], after: [] },
    }));
}
