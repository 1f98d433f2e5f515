// The figures that have time across: a line, and senses as shares. Each period leads to its passages.

import { svg } from "./dom.js";
import {
  BLUE,
  DASHED,
  FAINT,
  FROM_LEFT,
  GREY,
  label,
  line,
  link,
  nothing,
  SENSE_COLOURS,
  scale,
  tooltip,
  widthOf,
  wrapped,
} from "./drawing.js";
import { labelOf } from "./periods.js";
import { apart, number, percent } from "./wording.js";

/** @typedef {{periods: Period[], changes: string[], addressOf: (slice: string) => string}} Time */

const [TOP, BOTTOM, LEFT] = [8, 178, 46];

/**
 * The axis of time. Each period has a column, and a change is a rule at its column's left.
 * @param {Time} time @param {number} width
 */
function axis(time, width) {
  const { periods, changes, addressOf } = time;
  const step = (width - LEFT) / periods.length;
  const left = (/** @type {number} */ place) => LEFT + place * step;
  const room = Math.max(...periods.map((period) => widthOf(labelOf(period)))) + 14;
  const every = Math.ceil(room / step);
  const names = periods.map((period, place) => {
    const x = left(place + 0.5);
    const fits = place % every === 0 && x + room / 2 - 7 <= width;
    return (
      fits && [
        line(x, BOTTOM, x, BOTTOM + 4, { stroke: GREY }),
        label(Math.max(x, room / 2), BOTTOM + 17, labelOf(period), { fill: GREY }),
      ]
    );
  });
  const rules = periods.map(
    (period, place) => changes.includes(period.name) && line(left(place), 0, left(place), BOTTOM, DASHED),
  );
  /** @param {number} place @param {string} text */
  const column = (place, text) =>
    link(
      addressOf(periods[place].name),
      tooltip(`${labelOf(periods[place])}: ${text}`),
      svg("rect", { class: "column", x: left(place), y: 0, width: step, height: BOTTOM, "fill-opacity": 0 }),
    );
  return { left, step, column, parts: [names, rules] };
}

/** @param {number} low @param {number} high */
function roundTicks(low, high) {
  const rough = (high - low || 1) / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, place) => Number(((first + place) * step).toPrecision(6)));
}

/** @param {number} y @param {string} text @param {number} width */
const gridLine = (y, text, width) => [
  line(LEFT, y, width, y, { stroke: FAINT }),
  label(LEFT - 6, y + 4, text, { "text-anchor": "end", fill: GREY }),
];

/**
 * @param {Time} time
 * @param {Map<string, {value: number, text: string}>} points By period.
 * @param {number} band A level up to which the chart is shaded.
 * @returns {Figure["draw"]}
 */
export const lineChart =
  (time, points, band = 0) =>
  (width) => {
    const shown = time.periods.map((period) => points.get(period.name));
    const values = shown.flatMap((point) => (point ? [point.value] : []));
    if (!values.length) return nothing(width, "There are too few uses to tell.");
    const ticks = roundTicks(Math.min(0, ...values), Math.max(band, ...values));
    const y = scale(ticks, BOTTOM, TOP);
    const { left, column, parts } = axis(time, width);
    const path = shown.map(
      (point, place) => point && `${shown[place - 1] ? "L" : "M"}${left(place + 0.5)},${y(point.value)}`,
    );
    const tickText = (/** @type {number} */ tick) => (tick >= 10000 ? `${tick / 1000}k` : number(tick));
    return {
      height: BOTTOM + 22,
      parts: [
        band > 0 &&
          svg("rect", { x: LEFT, y: y(band), width: width - LEFT, height: BOTTOM - y(band), fill: FAINT }),
        ticks.map((tick) => gridLine(y(tick), tickText(tick), width)),
        parts,
        svg("path", { d: path.join(""), fill: "none", stroke: BLUE, "stroke-width": 2 }),
        shown.map(
          (point, place) =>
            point && [
              svg("circle", { cx: left(place + 0.5), cy: y(point.value), r: 3, fill: BLUE }),
              column(place, point.text),
            ],
        ),
      ],
    };
  };

/** @param {Time} time @param {Sense[]} senses @returns {Figure["draw"]} */
export const sharesChart = (time, senses) => (width) => {
  if (!senses.length) return nothing(width, "There are too few uses to tell.");
  const y = scale([0, 1], BOTTOM, TOP);
  const { left, step, column, parts } = axis(time, width);
  const colour = (/** @type {number} */ place) => SENSE_COLOURS[place % SENSE_COLOURS.length];
  const bars = time.periods.map(({ name }, place) => {
    if (!(name in senses[0].shares)) return null;
    let total = 0;
    const stack = senses.map(({ shares }, own) => {
      total += shares[name];
      const size = { width: 0.84 * step, height: Math.max(shares[name] * (BOTTOM - TOP) - 1, 0) };
      return svg("rect", { x: left(place + 0.08), y: y(total), ...size, fill: colour(own) });
    });
    return [
      stack,
      column(place, senses.map((own) => `sense ${own.sense} ${percent(own.shares[name])}`).join(", ")),
    ];
  });

  let height = BOTTOM + 28;
  const legend = senses.map(({ sense, words }, place) => {
    const top = height;
    const lines = wrapped(
      `Sense ${sense}: ${words.map(apart).join(", ") || "no typical words"}`,
      width - 20,
      13,
    );
    height += 17 * lines.length + 2;
    return [
      svg("rect", { x: 0, y: top + 2, width: 12, height: 12, rx: 2, fill: colour(place) }),
      lines.map((text, row) => label(18, top + 13 + 17 * row, text, { ...FROM_LEFT, "font-size": 13 })),
    ];
  });
  return {
    height,
    parts: [[0, 0.5, 1].map((share) => gridLine(y(share), percent(share), width)), parts, bars, legend],
  };
};
