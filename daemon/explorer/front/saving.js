// Saving a figure as a file that stands alone: with its title and caption, in the light colours.

import { html, svg } from "./dom.js";
import { canvas, FROM_LEFT, GREY, label, PAPER, wrapped } from "./drawing.js";

const [WIDTH, MARGIN] = [960, 20];

/** @param {Figure} figure */
function standingAlone({ title, caption, draw }) {
  const { height, parts } = draw(WIDTH - 2 * MARGIN);
  const lines = wrapped(caption, WIDTH - 2 * MARGIN);
  const top = 52 + 16 * lines.length;
  const heading = label(MARGIN, 30, title, { ...FROM_LEFT, "font-size": 17, "font-weight": 700 });
  const picture = canvas(
    WIDTH,
    top + height + MARGIN,
    svg("title", {}, heading.textContent),
    svg("rect", { width: "100%", height: "100%", fill: PAPER }),
    heading,
    lines.map((text, row) => label(MARGIN, 50 + 16 * row, text, { ...FROM_LEFT, fill: GREY })),
    svg("g", { transform: `translate(${MARGIN} ${top})` }, parts),
  );
  for (const anchor of picture.querySelectorAll("a"))
    anchor.replaceWith(svg("g", {}, [...anchor.childNodes]));
  // Drawing programs do not know CSS variables.
  for (const element of [picture, ...picture.querySelectorAll("*")]) {
    for (const attribute of element.attributes) {
      attribute.value = attribute.value.replace(/^var\(.+, (.+)\)$/, "$1");
    }
  }
  return picture;
}

/** @param {Figure} figure */
export function save(figure) {
  const text = new XMLSerializer().serializeToString(standingAlone(figure));
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  const name = (figure.title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("-").slice(0, 100);
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}
