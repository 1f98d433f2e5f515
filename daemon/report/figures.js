// The figures that are more than a line chart. Each takes `linked`, which makes a word's label lead to it.

function timelineFigure(word, linked) {
  const columns = spread(slicesWith(word), 14), width = 1240 / columns.length, points = data.changePoints[word];
  return canvas(1240, 172, `Nearest words of ${data.names[word]}`, columns.map((slice, column) => {
    const x = (column + 0.5) * width, earlier = columns[column - 1];
    const old = column ? neighboursOf(earlier, word) : neighboursOf(slice, word);
    const hasChanged = points.some((point) => earlier < point && point <= slice);
    return [
      hasChanged && line(column * width, 0, column * width, 172, { stroke: ORANGE, "stroke-dasharray": "3 3" }),
      label(x, 14, data.slices[slice].name, { "font-weight": 700 }),
      line(x - width / 2 + 5, 21, x + width / 2 - 5, 21, { stroke: FAINT }),
      svg("g", { opacity: countOf(slice, word) ? 1 : 0.4 }, neighboursOf(slice, word).map((other, rank) => linked(
        data.names[other],
        label(x, 39 + 18 * rank, data.names[other], { fill: old.includes(other) ? INK : BLUE }, Math.floor(width / 6.6))))),
    ];
  }));
}

// The two principal components of some points, by power iteration.
function plane(points) {
  const mean = points[0].map((_, place) => points.reduce((sum, point) => sum + point[place], 0) / points.length);
  let rest = points.map((point) => point.map((value, place) => value - mean[place]));
  return [0, 1].map(() => {
    let axis = unit(mean.map((_, place) => Math.sin(place + 1)));
    for (let step = 0; step < 60; step++) {
      const along = rest.map((point) => dot(point, axis));
      axis = unit(axis.map((_, place) => rest.reduce((sum, point, row) => sum + along[row] * point[place], 0)));
    }
    const along = rest.map((point) => dot(point, axis));
    rest = rest.map((point, row) => point.map((value, place) => value - along[row] * axis[place]));
    return along;
  });
}

function mapFigure(word, linked) {
  const own = slicesWith(word), mature = own.filter((slice) => !data.slices[slice].warmUp);
  const path = mature.length > 2 ? mature : own, others = new Map();
  for (const slice of spread(path, 6)) {
    const centre = vectorOf(slice, word);
    [...coveredWords.values()]
      .filter((other) => other !== word && countOf(slice, other) > 0)
      .map((other) => [other, dot(centre, vectorOf(slice, other))])
      .sort((first, second) => second[1] - first[1])
      .slice(0, 6)
      .forEach(([other]) => others.has(other) || others.set(other, vectorOf(slice, other)));
  }
  const [across, down] = plane([...path.map((slice) => vectorOf(slice, word)), ...others.values()]);
  const isReversed = across[0] > across[path.length - 1];
  const x = across.map(scale(across, isReversed ? 345 : 45, isReversed ? 45 : 345)), y = down.map(scale(down, 24, 340));
  const hasRoom = labelPlacer(), last = path.length - 1;
  const dated = [...new Set([0, last, ...data.changePoints[word].map((slice) => path.indexOf(slice)), ...spread([...path.keys()], 5)])];
  const dates = dated.map((step) => step >= 0 && hasRoom(x[step], y[step] - 8, data.slices[path[step]].name) &&
    label(x[step], y[step] - 8, data.slices[path[step]].name, { fill: BLUE, "font-weight": 700, ...HALO }));
  return canvas(390, 356, `Path of ${data.names[word]}`,
    path.map((slice, step) => [
      step > 0 && line(x[step - 1], y[step - 1], x[step], y[step], { stroke: BLUE, opacity: 0.2 + (0.5 * step) / path.length }),
      svg("circle", { cx: x[step], cy: y[step], r: step === last ? 4.5 : 2.6, fill: BLUE, opacity: 0.3 + (0.7 * (step + 1)) / path.length },
        tooltip(data.slices[slice].name))]),
    [...others.keys()].map((other, place) => {
      const [left, top, name] = [x[path.length + place], y[path.length + place], data.names[other]];
      return hasRoom(left, top, name) && linked(name, label(left, top, name, { fill: GREY, ...HALO }, 16));
    }),
    dates);
}

// Springs along the edges, and enough repulsion to keep the labels apart. It gives the same picture every time.
function layOut(nodes, edges, width, height) {
  nodes.forEach((node, place) => {
    const radius = 36 * Math.sqrt(place + 1);
    Object.assign(node, { x: width / 2 + radius * Math.cos(2.4 * place), y: height / 2 + radius * Math.sin(2.4 * place) });
  });
  for (let heat = 16; heat > 0.2; heat *= 0.99) {
    for (const node of nodes) {
      let pushX = (width / 2 - node.x) * 0.045, pushY = (height / 2 - node.y) * 0.075;
      for (const other of nodes.filter((other) => other !== node)) {
        const apartX = node.x - other.x, apartY = node.y - other.y, distance = Math.hypot(apartX * 0.75, apartY) + 0.1;
        const pull = edges.has(`${node.word} ${other.word}`) ? (0.3 * (distance - 55)) / Math.sqrt(node.edges.length) : 0;
        const force = (70 / distance + 1.5 * Math.max(58 - distance, 0) - pull) / distance;
        pushX += apartX * force;
        pushY += apartY * force;
      }
      const brake = Math.min(1, heat / (Math.hypot(pushX, pushY) + 1e-9));
      node.x = Math.min(Math.max(node.x + pushX * brake, 48), width - 48);
      node.y = Math.min(Math.max(node.y + pushY * brake, 22), height - 34);
    }
  }
}

function graphFigure(slice, linked) {
  const nodes = data.slices[slice].trending.map((row) => ({ ...row }));
  const byName = new Map(nodes.map((node) => [node.word, node]));
  const edges = new Map(nodes.flatMap((node) =>
    node.edges.map((edge) => [`${node.word} ${edge.word}`, [node, byName.get(edge.word), edge.weight]])));
  layOut(nodes, edges, 600, 460);
  const heaviest = Math.max(...[...edges.values()].map((edge) => edge[2]));
  const radius = (node) => 3 + 13 * Math.sqrt(node.score / nodes[0].score);
  return canvas(600, 460, `Trending words in ${data.slices[slice].name}`,
    [...edges.values()].map(([from, to, weight]) => from.word < to.word &&
      line(from.x, from.y, to.x, to.y, { stroke: "#9db8e0", "stroke-width": 0.6 + 5 * Math.sqrt(weight / heaviest), opacity: 0.6 })),
    nodes.map((node) => svg("circle", { cx: node.x, cy: node.y, r: radius(node), fill: BLUE, stroke: "#fff" },
      tooltip(`${node.word}: ${node.count} uses`))),
    nodes.map((node) => linked(node.word, label(node.x, node.y + radius(node) + 12, node.word, { "font-size": 13, ...HALO }, 16))));
}
