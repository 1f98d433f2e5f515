// The report's data, as content.py writes it. A word is a place in `data.names`, and a slice one in `data.slices`.

const data = JSON.parse(document.getElementById("data").textContent);
const unpack = (name, Type) => new Type(Uint8Array.from(atob(data[name]), (letter) => letter.charCodeAt(0)).buffer);
const tables = {
  vectors: unpack("vectors", Int8Array),
  counts: unpack("counts", Int32Array),
  neighbours: unpack("neighbours", Uint16Array),
  scores: unpack("scores", Int16Array),
  effects: unpack("effects", Int16Array),
};
const allSlices = data.slices.map((_, slice) => slice);
const coveredWords = new Map(data.names.slice(0, data.covered).map((name, word) => [name, word]));

function cell(name, slice, word) {
  const size = tables[name].length / (data.slices.length * data.covered);
  const start = (slice * data.covered + word) * size;
  return Array.from(tables[name].subarray(start, start + size));
}

function findWord(typed) {
  const text = typed.trim().normalize("NFKC").replaceAll("’", "'");
  return coveredWords.get(typed) ?? coveredWords.get(text) ?? coveredWords.get(text.toLowerCase());
}

const dot = (first, second) => first.reduce((sum, value, place) => sum + value * second[place], 0);

function unit(vector) {
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}

const countOf = (slice, word) => cell("counts", slice, word)[0];
const slicesWith = (word) => allSlices.filter((slice) => countOf(slice, word) >= 0);
const vectorOf = (slice, word) => unit(cell("vectors", slice, word));
const neighboursOf = (slice, word) => cell("neighbours", slice, word).filter((other) => other !== 65535);

function scoreOf(slice, word) {
  const [score] = cell("scores", slice, word);
  return score === -32768 ? null : score / 100;
}

// At most `count` items, evenly spaced, with the first and the last.
function spread(items, count) {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, place) => items[Math.round((place * (items.length - 1)) / (count - 1))]);
}
