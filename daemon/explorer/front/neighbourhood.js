// The figures of a word among other words: its nearest words in columns, and its path on a map.

import { svg } from "./dom.js";
import {
  BLUE,
  DASHED,
  FAINT,
  GREY,
  HALO,
  INK,
  label,
  labelPlacer,
  line,
  link,
  nothing,
  scale,
  tooltip,
  widthOf,
} from "./drawing.js";
import { labelOf, spread } from "./periods.js";
import { principalPlane } from "./vectors.js";

/** @typedef {import("./charts.js").Time} Time */
/** @typedef {(word: string) => string | null} WordAddress */

const LEAST_COLUMN_WIDTH = 88;
const LINE_HEIGHT = 18;

/**
 * On a narrow screen, the columns go on in further rows.
 * @param {Time} time @param {Nearest[]} nearest @param {WordAddress} wordAddress @returns {Figure["draw"]}
 */
export const nearestWords = (time, nearest, wordAddress) => (width) => {
  const used = time.periods.flatMap((period) => {
    const found = nearest.find((own) => own.slice === period.name);
    return found ? [{ period, words: found.words }] : [];
  });
  if (!used.length) return nothing(width, "The word was not used in these periods.");
  const least = Math.max(
    LEAST_COLUMN_WIDTH,
    ...used.map(({ period }) => 1.15 * widthOf(labelOf(period)) + 6),
  );
  const inRow = Math.min(Math.max(Math.floor(width / least), 1), used.length);
  const columns = spread(used, inRow * Math.ceil(6 / inRow));
  const columnWidth = width / inRow;
  const rowHeight = 34 + LINE_HEIGHT * Math.max(...columns.map(({ words }) => words.length));

  const parts = columns.map(({ period, words }, place) => {
    const [left, top] = [(place % inRow) * columnWidth, Math.floor(place / inRow) * rowHeight];
    const [middle, earlier] = [left + columnWidth / 2, columns[Math.max(place - 1, 0)]];
    const hasChanged = time.changes.some((name) => earlier.period.name < name && name <= period.name);
    return [
      hasChanged && line(left + 1, top, left + 1, top + rowHeight - 8, DASHED),
      link(time.addressOf(period.name), label(middle, top + 14, labelOf(period), { "font-weight": 700 })),
      line(left + 5, top + 21, left + columnWidth - 5, top + 21, { stroke: FAINT }),
      words.map((word, rank) => {
        const fill = earlier.words.includes(word) ? INK : BLUE;
        return link(
          wordAddress(word),
          label(middle, top + 38 + LINE_HEIGHT * rank, word, { fill }, columnWidth - 5),
        );
      }),
    ];
  });
  return { height: Math.ceil(columns.length / inRow) * rowHeight, parts };
};

/** @param {Time} time @param {WordMap} map @param {WordAddress} wordAddress @returns {Figure["draw"]} */
export const pathMap =
  (time, { path, others }, wordAddress) =>
  (width) => {
    if (!path.length) return nothing(width, "The word was not used in these periods.");
    const height = 280;
    const last = path.length - 1;
    const [across, down] = principalPlane([...path, ...others].map(({ vector }) => vector));
    const runsLeft = across[0] > across[last];
    const x = across.map(runsLeft ? scale(across, width - 52, 52) : scale(across, 52, width - 52));
    const y = down.map(scale(down, 26, height - 12));
    const names = path.map(({ slice }) => {
      const period = time.periods.find(({ name }) => name === slice);
      return period ? labelOf(period) : slice;
    });

    // The ends get their labels first, then the changes, then other periods, and the words last.
    const hasRoom = labelPlacer();
    const changes = [...path.keys()].filter((step) => time.changes.includes(path[step].slice));
    const dates = [...new Set([0, last, ...changes, ...spread([...path.keys()], 4)])]
      .filter((step) => hasRoom(x[step], y[step] - 9, names[step]))
      .map((step) => label(x[step], y[step] - 9, names[step], { fill: BLUE, "font-weight": 700, ...HALO }));
    const words = others.map(({ word }, place) => {
      const [left, top] = [x[path.length + place], y[path.length + place]];
      return (
        hasRoom(left, top, word) &&
        link(wordAddress(word), label(left, top, word, { fill: GREY, ...HALO }, 104))
      );
    });
    const steps = path.map(({ slice }, step) => {
      const opacity = 0.3 + (0.7 * (step + 1)) / path.length;
      const dot = svg("circle", { cx: x[step], cy: y[step], r: step === last ? 6 : 4, fill: BLUE, opacity });
      return [
        step > 0 &&
          line(x[step - 1], y[step - 1], x[step], y[step], { stroke: BLUE, opacity: 0.7 * opacity }),
        link(time.addressOf(slice), tooltip(names[step]), dot),
      ];
    });
    return { height, parts: [steps, words, dates] };
  };
