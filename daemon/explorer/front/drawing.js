// What all figures are made of. They are drawn at the width that they have, so their text is never scaled.

import { svg } from "./dom.js";

// The dark theme defines these variables. The fallbacks are the light theme, and the colours of a saved figure.
export const PAPER = "var(--figure-paper, #ffffff)";
export const INK = "var(--figure-ink, #1c2430)";
export const GREY = "var(--figure-grey, #566173)";
export const FAINT = "var(--figure-faint, #e6e9ee)";
export const BLUE = "var(--figure-blue, #1f62c4)";
export const ORANGE = "var(--figure-orange, #c2570c)";
export const SENSE_COLOURS = [
  BLUE,
  "var(--figure-gold, #e69f00)",
  "var(--figure-green, #00876a)",
  "var(--figure-pink, #d98ab8)",
];

export const HALO = { stroke: PAPER, "stroke-width": 3, "paint-order": "stroke", "stroke-linejoin": "round" };
export const DASHED = { stroke: ORANGE, "stroke-dasharray": "4 3", "stroke-width": 1.5 };
export const FROM_LEFT = { "text-anchor": "start" };

const FONT = { "font-family": "system-ui, sans-serif", "font-size": 12 };
const ruler = document.createElement("canvas").getContext("2d");

/** @param {string} text @param {number} size */
export function widthOf(text, size = FONT["font-size"]) {
  if (!ruler) return size * text.length;
  ruler.font = `${size}px ${FONT["font-family"]}`;
  return ruler.measureText(text).width;
}

/**
 * XML has no way to write most control characters.
 * @param {string} text
 */
export const legible = (text) => text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");

/** @param {string} text */
export const tooltip = (text) => svg("title", {}, legible(text));

/** @param {number} width @param {number} height @param {Child[]} children */
export const canvas = (width, height, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, fill: INK, ...FONT }, children);

/**
 * It is cut short if it is wider than `room`.
 * @param {number} x @param {number} y @param {string} text @param {Attributes} attributes
 */
export function label(x, y, text, attributes = {}, room = Number.POSITIVE_INFINITY) {
  const letters = [...legible(text)];
  const isCut = widthOf(text) > room;
  while (isCut && letters.length > 1 && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return svg(
    "text",
    { x, y, "text-anchor": "middle", ...attributes },
    letters.join(""),
    isCut && ["…", tooltip(text)],
  );
}

/** @param {string} text @param {number} room @param {number} [size] */
export function wrapped(text, room, size) {
  const lines = [""];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (widthOf(longer, size) > room && longer !== word) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}

/**
 * @param {number} x1
 * @param {number} y1 @param {number} x2 @param {number} y2 @param {Attributes} attributes
 */
export const line = (x1, y1, x2, y2, attributes) => svg("line", { x1, y1, x2, y2, ...attributes });

/** @param {string | null} href @param {Child[]} children */
export const link = (href, ...children) => (href ? svg("a", { href }, children) : children);

/**
 * From the values' range to another.
 * @param {number[]} values @param {number} from @param {number} to
 */
export function scale(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (/** @type {number} */ value) =>
    from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);
}

/** Makes a function that says whether a label has room at a place, and takes that room if so. */
export function labelPlacer() {
  /** @type {{x: number, y: number, half: number}[]} */
  const taken = [];
  return (/** @type {number} */ x, /** @type {number} */ y, /** @type {string} */ text) => {
    const half = 0.56 * widthOf(text) + 2;
    const isFree = taken.every((box) => Math.abs(box.x - x) > box.half + half || Math.abs(box.y - y) > 13);
    if (isFree) taken.push({ x, y, half });
    return isFree;
  };
}

/**
 * In place of a figure that has nothing to show.
 * @param {number} width @param {string} text @returns {Drawing}
 */
export const nothing = (width, text) => ({
  height: 60,
  parts: label(width / 2, 34, text, { fill: GREY }, width),
});
