// From a Vega or Vega-Lite specification to an SVG element, for the page or for a file.

import { fill, html, svg } from "./dom.js";

// page.css sets these variables for the dark theme. The fallbacks are the light theme, which a saved figure has.
export const PAPER = "var(--paper, #ffffff)";
export const INK = "var(--ink, #1c2430)";
export const GREY = "var(--grey, #566173)";
export const FAINT = "var(--rule, #dde1e8)";
export const BLUE = "var(--blue, #1f62c4)";
export const ORANGE = "var(--orange, #c2570c)";
export const GOLD = "var(--gold, #e69f00)";
export const GREEN = "var(--green, #00876a)";
export const PINK = "#d98ab8";

/** The channels that make a mark a link with a tooltip, from its fields `href` and `tip`. */
export const LINK = { href: { field: "href" }, description: { field: "tip" } };

const font = "system-ui, sans-serif";
const THEME = {
  background: null,
  padding: 0,
  view: { stroke: null },
  text: { font, fontSize: 12, fill: INK },
  axis: { labelFont: font, labelFontSize: 12, labelColor: GREY, tickColor: GREY, gridColor: FAINT },
  axisY: { tickCount: 4, domain: false, ticks: false, labelPadding: 6 },
  title: { font, fontSize: 17, subtitleFont: font, subtitleColor: GREY, anchor: "start", offset: 14 },
};
const SAVED_WIDTH = 920;
export const PIXELS_PER_LETTER = 7;

/**
 * Vega draws a list as lines, but breaks no text itself.
 * @param {string} text @param {number} width
 */
const wrapped = (text, width) =>
  text.match(new RegExp(String.raw`\S.{0,${Math.floor(width / PIXELS_PER_LETTER)}}(?= |$)|\S+`, "gu")) ?? [];

/**
 * Users' text must only ever be data in a specification, and never part of an expression.
 * @param {Specification} specification
 */
async function drawn(specification) {
  // With `ast`, Vega interprets its expressions, so the page's policy can forbid `eval`.
  const options = { ast: true, actions: false, defaultStyle: false, tooltip: false, config: THEME };
  const mode = "marks" in specification ? "vega" : "vega-lite";
  const { view, finalize } = await vegaEmbed(html("div"), specification, {
    ...options,
    mode,
    renderer: "none",
  });
  // XML has no way to write most control characters.
  const markup = (await view.toSVG()).replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");
  finalize();
  const picture = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  for (const hidden of picture.querySelectorAll('[opacity="0"], text:empty'))
    (hidden.closest("a") ?? hidden).remove();
  for (const link of picture.querySelectorAll("a")) {
    link.setAttribute("href", link.getAttribute("xlink:href") ?? "");
    link.removeAttribute("xlink:href");
    link.prepend(svg("title", link.firstElementChild?.getAttribute("aria-label")));
  }
  return picture;
}

/** @type {Record<string, number>} */
const STEP_OF_KEY = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/**
 * A figure is one stop for the Tab key, and the arrow keys move among its links.
 * @param {HTMLElement} picture
 */
function withArrowKeys(picture) {
  const links = [...picture.querySelectorAll("a")];
  for (const [index, link] of links.entries()) link.setAttribute("tabindex", index ? "-1" : "0");
  picture.addEventListener("keydown", (event) => {
    const step = STEP_OF_KEY[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    links[links.findIndex((link) => link.matches(":focus")) + step]?.focus();
  });
  return picture;
}

/**
 * The figure is drawn at the width that it has, and again when that changes, so its text is never scaled.
 * @param {Figure} figure
 */
export function fitted({ title, chart }) {
  const frame = html("div", { class: "frame", role: "group", "aria-label": title });
  let drawnWidth = 0;
  new ResizeObserver(async () => {
    const width = frame.clientWidth;
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    const picture = await drawn(chart(width));
    // Drawing changes the frame's height, which an observer may not do while it is being called.
    setTimeout(() => width === drawnWidth && fill(frame, withArrowKeys(picture)));
  }).observe(frame);
  return frame;
}

/**
 * Download a file that stands alone: with its title and caption, in the light colours, and without links.
 * @param {Figure} figure
 */
export async function save({ title, caption, chart }) {
  const heading = { text: title, subtitle: wrapped(caption, SAVED_WIDTH) };
  const page = { title: heading, background: PAPER, padding: 20, autosize: "pad" };
  const picture = await drawn({ ...chart(SAVED_WIDTH), ...page });
  for (const link of picture.querySelectorAll("a")) link.replaceWith(svg("g", [...link.childNodes]));
  // Drawing programs do not know CSS variables.
  const markup = new XMLSerializer().serializeToString(picture).replace(/="var\(\S+, (#\w+)\)"/g, '="$1"');
  const href = URL.createObjectURL(new Blob([markup], { type: "image/svg+xml" }));
  const name = (title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("-").slice(0, 100);
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}
