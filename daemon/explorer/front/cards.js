// The boxes of a page. Each waits for its own answer, and says so itself if there is none.

import { fill, html } from "./dom.js";
import { canvas, legible } from "./drawing.js";
import { Problem } from "./problem.js";
import { save } from "./saving.js";
import { plain } from "./wording.js";

/** @param {unknown} error */
export function complaint(error) {
  if (!(error instanceof Problem)) {
    reportError(error);
    return html("p", { class: "problem", role: "alert" }, `Something went wrong in this page: ${error}`);
  }
  const command = error.command && [" ", html("code", {}, error.command)];
  return html("p", { class: "problem", role: "status" }, plain(error.message), command);
}

/** @param {string[]} notes */
export const notesOf = (notes) => notes.map((note) => html("p", { class: "note" }, plain(note)));

/** @type {WeakMap<Element, Promise<Child>>} */
const awaited = new WeakMap();

/**
 * Fill an element once its content has come, unless newer content has been asked for by then.
 * @template {HTMLElement} Box @param {Box} element @param {Promise<Child>} content
 */
export function fillLater(element, content) {
  awaited.set(element, content);
  element.setAttribute("aria-busy", "true");
  if (!element.hasChildNodes()) fill(element, html("p", { class: "note" }, "Working it out…"));
  content.catch(complaint).then((children) => {
    if (awaited.get(element) !== content) return;
    fill(element, children).removeAttribute("aria-busy");
  });
  return element;
}

const STEP_OF_KEY = new Map([
  ["ArrowRight", 1],
  ["ArrowDown", 1],
  ["ArrowLeft", -1],
  ["ArrowUp", -1],
]);

/**
 * A figure is one stop for the Tab key, and the arrow keys move among its links.
 * @param {SVGSVGElement} picture
 */
function withArrowKeys(picture) {
  /** @type {(HTMLElement | SVGElement)[]} */
  const links = [...picture.querySelectorAll("a")];
  for (const [place, link] of links.entries()) link.setAttribute("tabindex", place ? "-1" : "0");
  picture.addEventListener("keydown", (event) => {
    const step = STEP_OF_KEY.get(event.key);
    if (!step || event.altKey) return;
    event.preventDefault();
    if (event.target instanceof SVGAElement) links[links.indexOf(event.target) + step]?.focus();
  });
  return picture;
}

/**
 * It is drawn again whenever its width changes.
 * @param {Figure} figure
 */
function fitted(figure) {
  const frame = html("div", { class: "frame" });
  let drawnWidth = 0;
  const drawToFit = () => {
    const width = frame.clientWidth;
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    const { height, parts } = figure.draw(width);
    const picture = canvas(width, height, parts);
    picture.setAttribute("role", "group");
    picture.setAttribute("aria-label", legible(figure.title));
    fill(frame, withArrowKeys(picture));
  };
  // Drawing changes the frame's height, which an observer may not do while it is being called.
  new ResizeObserver(() => setTimeout(drawToFit)).observe(frame);
  return frame;
}

/**
 * @param {string} id @param {Child} heading
 * @param {() => Promise<Figure & {below?: Child}>} make It is asked again for saving, so the file is up to date.
 */
export function figureCard(id, heading, make) {
  const body = html("div");
  const button = html("button", { class: "save", type: "button", title: "Save this figure" }, "Save SVG");
  button.addEventListener("click", () => make().then(save, (error) => fill(body, complaint(error))));
  const content = async () => {
    const figure = await make();
    return [html("p", { class: "caption" }, figure.caption), fitted(figure), figure.below];
  };
  const show = () => fillLater(body, content());
  const element = html(
    "figure",
    { id, class: "card" },
    html("div", { class: "top" }, html("h3", {}, heading), button),
    show(),
  );
  return { element, show };
}
