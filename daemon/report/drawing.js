// Elements and SVG. Text only ever becomes text nodes. Styles are attributes, so that a saved figure keeps them.

const INK = "#1c2430", GREY = "#5d6879", FAINT = "#e6e9ee", BLUE = "#1f62c4", ORANGE = "#c75b12";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// XML has no way to write most control characters.
const legible = (text) => String(text).replace(/[\u0000-\u001f\ufffe\uffff]/g, "\ufffd");
const tooltip = (text) => svg("title", {}, legible(text));

function canvas(width, height, description, ...children) {
  const look = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: INK };
  const frame = { viewBox: `0 0 ${width} ${height}`, width, height, role: "group", "aria-label": legible(description) };
  return svg("svg", { ...frame, ...look }, svg("rect", { width, height, fill: "#fff" }), children);
}

function label(x, y, text, attributes = {}, most = 24) {
  const letters = [...legible(text)];
  const shown = letters.length > most ? [letters.slice(0, most - 1).join("") + "…", tooltip(text)] : letters.join("");
  return svg("text", { x, y, "text-anchor": "middle", ...attributes }, shown);
}

const HALO = { stroke: "#fff", "stroke-width": 3, "paint-order": "stroke", "stroke-linejoin": "round" };
const line = (x1, y1, x2, y2, attributes) => svg("line", { x1, y1, x2, y2, ...attributes });

function scale(values, from, to) {
  const low = Math.min(...values), high = Math.max(...values);
  return (value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2);
}

function roundTicks(low, high) {
  const rough = (high - low || 1) / 3, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.floor(low / step), count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, place) => Number(((first + place) * step).toPrecision(6)));
}

// values: one for each slice, or null. marks: slices at which to draw a rule. band: a level to shade up to.
function lineChart(description, values, { marks = [], band = null, note = () => "" } = {}) {
  const known = values.filter((value) => value !== null);
  if (!known.length) return canvas(390, 140, description, label(195, 70, "Too few uses", { fill: GREY }));
  const ticks = roundTicks(Math.min(0, ...known), Math.max(band ?? 0, ...known));
  const x = scale(allSlices, 44, 374), y = scale(ticks, 118, 8);
  const path = values.map((value, slice) =>
    value === null ? "" : `${slice && values[slice - 1] !== null ? "L" : "M"}${x(slice)},${y(value)}`);
  const names = spread(allSlices, data.slices[0].name.length > 7 ? 2 : 5);
  const anchor = (slice) => (names.length !== 2 ? "middle" : slice ? "end" : "start");
  return canvas(390, 140, description,
    band !== null && svg("rect", { x: 44, y: y(band), width: 330, height: 118 - y(band), fill: "#f1f3f6" }),
    ticks.map((tick) => [
      line(44, y(tick), 374, y(tick), { stroke: FAINT }),
      label(38, y(tick) + 4, tick.toLocaleString("en"), { "text-anchor": "end", fill: GREY, "font-size": 11 })]),
    names.map((slice) =>
      label(x(slice), 135, data.slices[slice].name, { fill: GREY, "font-size": 11, "text-anchor": anchor(slice) })),
    marks.map((slice) => line(x(slice), 4, x(slice), 118, { stroke: ORANGE, "stroke-dasharray": "3 3" })),
    svg("path", { d: path.join(""), fill: "none", stroke: BLUE, "stroke-width": 1.8 }),
    values.map((value, slice) => value !== null &&
      svg("circle", { cx: x(slice), cy: y(value), r: 2.6, fill: data.slices[slice].warmUp ? "#fff" : BLUE, stroke: BLUE },
        tooltip(`${data.slices[slice].name}: ${value.toFixed(2)}${note(slice)}`))));
}

// Says whether a label has room at a place, and takes that room if so.
function labelPlacer() {
  const taken = [];
  return (x, y, text) => {
    const half = 3.4 * Math.min(text.length, 24) + 3;
    const isFree = taken.every((box) => Math.abs(box.x - x) > box.half + half || Math.abs(box.y - y) > 13);
    if (isFree) taken.push({ x, y, half });
    return isFree;
  };
}

function saveAsSvg(figure, name) {
  const text = new XMLSerializer().serializeToString(figure);
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}
