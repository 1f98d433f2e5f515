// The figures that have time across, in Vega-Lite. Each period is a link to its passages.

import { labelOf, shortLabel } from "./periods.js";
import { BLUE, FAINT, INK, LINK, ORANGE, PIXELS_PER_LETTER } from "./plotting.js";

const CHANGE_RULE = { type: "rule", stroke: ORANGE, strokeDash: [4, 3], strokeWidth: 1.5, aria: false };
export const Y_AXIS_WIDTH = 50;

/** @param {string} field */
export const quantity = (field) => ({ field, type: "quantitative", title: null });

/**
 * Period number n has the stretch from n to n + 1 of the axis, and a change is a rule at its left.
 * @param {Time} time @param {number} width @param {Map<string, string>} tips By period.
 * @param {Specification[]} layers
 */
export function overTime({ periods, changes, addressOf }, width, tips, layers) {
  const columns = periods.map((period, left) => {
    const tip = `${labelOf(period)}: ${tips.get(period.name)}`;
    return { name: period.name, left, right: left + 1, tip, href: addressOf(period.name) };
  });
  const letters = Math.max(...periods.flatMap(shortLabel).map((line) => line.length));
  const every = Math.ceil((periods.length * (letters + 2) * PIXELS_PER_LETTER) / (width - Y_AXIS_WIDTH));
  const axis = {
    values: columns.filter(({ left }) => left % every === 0).map(({ left }) => left + 0.5),
    labelExpr: "labels[floor(datum.value)]",
    labelOverlap: "greedy",
    labelFlush: false,
    grid: false,
    domain: false,
  };
  const x = { ...quantity("left"), scale: { domain: [0, periods.length], nice: false }, axis };
  const rules = { data: { values: columns.filter(({ name }) => changes.includes(name)) }, mark: CHANGE_RULE };
  const links = {
    data: { values: columns.filter(({ name }) => tips.has(name)) },
    mark: { type: "rect", fill: INK, fillOpacity: 0 },
    encoding: { x2: { field: "right" }, ...LINK },
  };
  return {
    width,
    height: 170,
    autosize: "fit-x",
    params: [{ name: "labels", value: periods.map(shortLabel) }],
    layer: [...layers, rules, links].map((/** @type {Specification} */ layer) => ({
      ...layer,
      encoding: { x, ...layer.encoding },
    })),
  };
}

/**
 * @param {Time} time @param {Map<string, {value: number, tip: string}>} points By period.
 * @param {number} band A level up to which the chart is shaded.
 * @returns {Chart}
 */
export function lineChart(time, points, band = 0) {
  const values = time.periods.map(({ name }, left) => ({
    left: left + 0.5,
    value: points.get(name)?.value ?? null,
  }));
  const tips = new Map([...points].map(([name, { tip }]) => [name, tip]));
  const y = { ...quantity("value"), axis: { format: ",~f" } };
  const shade = {
    data: { values: [{ left: 0, right: time.periods.length, value: band }] },
    mark: { type: "rect", fill: FAINT, aria: false },
    encoding: { x2: { field: "right" }, y, y2: { value: "height" } },
  };
  const line = {
    data: { values },
    mark: { type: "line", color: BLUE, strokeJoin: "round", point: { fill: BLUE } },
    encoding: { y },
  };
  return (width) => overTime(time, width, tips, band ? [shade, line] : [line]);
}

/**
 * At most `count` items, evenly spaced, with the first and the last.
 * @template Item @param {Item[]} items @param {number} count
 */
function spread(items, count) {
  if (items.length <= count) return items;
  return Array.from(
    { length: count },
    (_, index) => items[Math.round((index * (items.length - 1)) / (count - 1))],
  );
}

const [LEAST_COLUMNS, LEAST_COLUMN_WIDTH, LINE_HEIGHT] = [6, 88, 18];

/**
 * A column of words for each of some periods. On a narrow screen, the columns go on in further rows.
 * @param {Time} time @param {Neighbours[]} steps Those that used the word. @param {WordAddress} wordAddress
 * @returns {Chart}
 */
export const nearestWords = (time, steps, wordAddress) => (width) => {
  const used = time.periods.flatMap((period) =>
    steps.filter(({ slice }) => slice === period.name).map((step) => ({ ...step, period })),
  );
  const inRow = Math.min(Math.max(Math.floor(width / LEAST_COLUMN_WIDTH), 1), used.length);
  const columns = spread(used, inRow * Math.ceil(LEAST_COLUMNS / inRow));
  const headLines = Math.max(...columns.map(({ period }) => shortLabel(period).length));
  const rowLines = headLines + Math.max(...columns.map(({ neighbors }) => neighbors.length)) + 1;
  const lines = rowLines * Math.ceil(columns.length / inRow) - 1;

  const [heads, words, rules] = /** @type {object[][]} */ ([[], [], []]);
  for (const [index, { slice, period, neighbors }] of columns.entries()) {
    const [x, y] = [(index % inRow) + 0.5, Math.floor(index / inRow) * rowLines];
    const earlier = columns[Math.max(index - 1, 0)];
    heads.push({ x, y, text: shortLabel(period), tip: labelOf(period), href: time.addressOf(slice) });
    for (const [rank, word] of neighbors.entries()) {
      const fill = earlier.neighbors.includes(word) ? INK : BLUE;
      words.push({ x, y: y + headLines + rank + 0.2, text: word, tip: word, href: wordAddress(word), fill });
    }
    if (time.changes.some((name) => earlier.slice < name && name <= slice))
      rules.push({ x: x - 0.5, y, bottom: y + rowLines - 1 });
  }
  const mark = { type: "text", baseline: "top", limit: width / inRow - 4 };
  const text = { text: { field: "text" }, ...LINK };
  return {
    width,
    height: lines * LINE_HEIGHT,
    autosize: "none",
    encoding: {
      x: { ...quantity("x"), scale: { domain: [0, inRow], nice: false }, axis: null },
      y: { ...quantity("y"), scale: { domain: [lines, 0], nice: false }, axis: null },
    },
    layer: [
      { data: { values: heads }, mark: { ...mark, fontWeight: 700 }, encoding: text },
      { data: { values: words }, mark, encoding: { ...text, fill: { field: "fill", scale: null } } },
      { data: { values: rules }, mark: CHANGE_RULE, encoding: { y2: { field: "bottom" } } },
    ],
  };
};
