// Arithmetic on plain arrays.

/** @param {number[]} first @param {number[]} second */
export const dot = (first, second) => first.reduce((sum, value, place) => sum + value * second[place], 0);

/** @param {number[]} vector */
export function unit(vector) {
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}

/**
 * Each point's place on the first and on the second principal axis, by power iteration.
 * @param {number[][]} points
 */
export function principalPlane(points) {
  const columnsOf = (/** @type {number[][]} */ rows) =>
    rows[0].map((_, place) => rows.map((row) => row[place]));
  const mean = columnsOf(points).map((column) => column.reduce((sum, value) => sum + value) / points.length);
  let rest = points.map((point) => point.map((value, place) => value - mean[place]));
  return [0, 1].map(() => {
    const columns = columnsOf(rest);
    let axis = unit(mean.map((_, place) => Math.sin(place + 1)));
    for (let step = 0; step < 60; step++) {
      const along = rest.map((point) => dot(point, axis));
      axis = unit(columns.map((column) => dot(column, along)));
    }
    const along = rest.map((point) => dot(point, axis));
    rest = rest.map((point, row) => point.map((value, place) => value - along[row] * axis[place]));
    return along;
  });
}
