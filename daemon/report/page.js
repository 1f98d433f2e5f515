// The page's state is in its address, so that the back button and links to a word work.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const notCovered = (typed) => `“${typed}” is not among the ${number(data.covered)} words that this report covers.`;
const state = () => new URLSearchParams(location.hash.slice(1));

function address(changes) {
  return "#" + new URLSearchParams({ ...Object.fromEntries(state()), ...changes });
}

function linked(name, element) {
  if (!coveredWords.has(name)) return element;
  const link = (element instanceof SVGElement ? svg : html)("a", { href: address({ word: name, other: "" }) }, element);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    location.hash = address({ word: name, other: "" });
    scrollTo({ top: 0 });
  });
  return link;
}

function draw(id, name, picture) {
  const figure = byId(id), save = html("button", { class: "save", "aria-label": `Save ${id} as SVG` }, "SVG");
  save.addEventListener("click", () => saveAsSvg(picture, `${name}-${id}`));
  figure.querySelectorAll(":scope > svg, :scope > .save").forEach((old) => old.remove());
  figure.append(save, picture);
}

function showExamples(word) {
  const name = data.names[word], [point] = data.changePoints[word], passages = data.examples[word].flat();
  const marked = (text) => text.split(" ").map((token) => [token === name ? html("mark", {}, token) : token, " "]);
  const absence = point === undefined ? "A word has examples here if it has a change point." : "The store keeps none.";
  byId("examples").replaceChildren(
    html("h3", {}, point === undefined ? "Examples" : `Before ${data.slices[point].name}, and from then on`),
    ...passages.sort((first, second) => first[0] - second[0])
      .map(([slice, text]) => html("p", {}, html("time", {}, data.slices[slice].name), marked(text))),
    passages.length ? "" : html("p", { class: "note" }, absence));
}

function showSimilarity(word) {
  const usual = slicesWith(word).reverse().flatMap((slice) => neighboursOf(slice, word)).find((other) => other < data.covered);
  const typed = state().get("other") || data.names[usual ?? word], other = findWord(typed);
  byId("other").value = typed;
  byId("other-note").textContent = other === undefined ? notCovered(typed) : "Cosine of the two vectors.";
  const values = allSlices.map((slice) =>
    other !== undefined && Math.min(countOf(slice, word), countOf(slice, other)) >= 0
      ? dot(vectorOf(slice, word), vectorOf(slice, other)) : null);
  draw("similarity", data.names[word], lineChart(`Similarity of ${data.names[word]} to ${typed}`, values));
}

function showWord(word) {
  const name = data.names[word], marks = data.changePoints[word];
  const uses = allSlices.map((slice) => Math.max(countOf(slice, word), 0));
  const dates = [...marks].sort((first, second) => first - second).map((slice) => data.slices[slice].name);
  byId("word").textContent = name;
  byId("word-note").textContent = `${number(uses.reduce((sum, count) => sum + count))} uses · ` +
    (dates.length ? `its use changed in ${dates.join(", ")}` : "no change point was found");
  draw("timeline", name, timelineFigure(word, linked));
  draw("map", name, mapFigure(word, linked));
  const effect = (slice) => `, effect ${cell("effects", slice, word)[0] / 100}`;
  const scores = allSlices.map((slice) => scoreOf(slice, word));
  draw("drift", name, lineChart(`Drift of ${name}`, scores, { marks, band: 3.09, note: effect }));
  const rates = uses.map((count, slice) => (1e6 * count) / (data.tokens[slice] || 1));
  draw("frequency", name, lineChart(`Frequency of ${name}`, rates, { marks, note: (slice) => `, ${uses[slice]} uses` }));
  showSimilarity(word);
  showExamples(word);
}

function showSlice(slice) {
  const { name, documents, warmUp, against, tested, significant, drifting, trending } = data.slices[slice];
  byId("slice").textContent = name;
  byId("slice-note").textContent = `${number(documents)} documents` + (warmUp ? " · in the model's warm-up" : "");
  [...byId("slices").children].forEach((button, place) => button.setAttribute("aria-pressed", place === slice));
  byId("drifting-note").textContent = !against ? "No slice comes before this one." :
    `Against ${[...new Set(against)].join(" to ")}, ${number(significant)} of ${number(tested)} words changed ` +
    "(q ≤ 0.05). These are the surest with an effect of 0.2 or more.";
  const heading = html("tr", {}, ["word", "effect", "q", "neighbours lost", "gained"].map((text) => html("th", {}, text)));
  byId("drifting").replaceChildren(drifting.length ? heading : "", ...drifting.map((row) => html("tr", {},
    [linked(row.word, row.word), row.effect.toFixed(2), row.q_value.toExponential(0), ...[row.before, row.after]
      .map((words) => words.slice(0, 3).join(", "))].map((content) => html("td", {}, content)))));
  byId("graph-note").textContent = trending.length ? "Larger words trend more. A line joins words that came together more often." :
    data.hasGraph ? "None in this slice." : "The store was made without graphs.";
  draw("graph", name, graphFigure(slice, linked));
  byId("trending").replaceChildren(...trending.map((row) => html("li", {}, linked(row.word, row.word))));
}

function show() {
  const named = data.slices.findIndex((slice) => slice.name === state().get("slice"));
  const leaders = data.slices.flatMap((slice) => slice.drifting.filter((row) => row.word.length > 3 && !row.warm_up));
  const strongest = leaders.sort((first, second) => second.score * second.effect - first.score * first.effect)[0]?.word ?? "";
  byId("word-view").hidden = !data.covered;
  if (data.covered) showWord(findWord(state().get("word") ?? "") ?? findWord(strongest) ?? 0);
  showSlice(named < 0 ? data.slices.length - 1 : named);
}

function search(event) {
  event.preventDefault();
  const typed = byId("query").value, word = findWord(typed);
  byId("search-note").textContent = word === undefined && typed ? notCovered(typed) : "";
  if (word !== undefined) location.hash = address({ word: data.names[word], other: "" });
}

const sum = (values) => number(values.reduce((total, value) => total + value));
const period = `${data.slices[0].name} to ${data.slices.at(-1).name}`;
document.title = `${data.title} · driftvec`;
byId("title").textContent = data.title;
byId("summary").textContent =
  `${period} · ${sum(data.slices.map((slice) => slice.documents))} documents · ${sum(data.tokens)} tokens · ` +
  `covers ${number(data.covered)} of ${number(Math.max(data.vocabulary, data.covered))} words`;
byId("coverage").textContent =
  `This report covers ${data.slices.length} of the store's ${data.storeSlices} slices, and ${number(data.covered)} words: ` +
  "those asked for or watched, those in its lists, and the most frequent. Add others with driftvec report --word WORD. " +
  "Neighbours are among a slice's 10,000 most used words. Dashed lines are change points, and hollow dots the warm-up.";
byId("words").append(...[...coveredWords.keys()].map((value) => html("option", { value })));
for (const { name } of data.slices) {
  byId("slices").appendChild(html("button", {}, name)).onclick = () => (location.hash = address({ slice: name }));
}
byId("search").addEventListener("submit", search);
byId("query").addEventListener("change", search);
byId("other").addEventListener("change", (event) => (location.hash = address({ other: event.target.value })));
addEventListener("hashchange", show);
show();
