// The figure of a period's trending words.

import { svg } from "./dom.js";
import { BLUE, HALO, label, line, link, nothing, PAPER, tooltip } from "./drawing.js";
import { counted } from "./wording.js";

/** @typedef {Trend & {x: number, y: number}} Placed */

/**
 * Springs along the edges, and enough repulsion to keep the labels apart. It gives the same picture every
 * time.
 * @param {Trend[]} trends @param {number} width @param {number} height @returns {Placed[]}
 */
function layOut(trends, width, height) {
  const nodes = trends.map((trend, place) => {
    const [radius, angle] = [36 * Math.sqrt(place + 1), 2.4 * place];
    return { ...trend, x: width / 2 + radius * Math.cos(angle), y: height / 2 + radius * Math.sin(angle) };
  });
  for (let longestStep = 16; longestStep > 0.2; longestStep *= 0.99) {
    for (const node of nodes) {
      let pushX = ((width / 2 - node.x) * 27) / width;
      let pushY = ((height / 2 - node.y) * 34) / height;
      for (const other of nodes.filter((own) => own !== node)) {
        const [apartX, apartY] = [node.x - other.x, node.y - other.y];
        const distance = Math.hypot(0.7 * apartX, apartY) + 0.1;
        const isJoined = node.edges.some((edge) => edge.word === other.word);
        const pull = isJoined ? (0.3 * (distance - 60)) / Math.sqrt(node.edges.length) : 0;
        const force = (70 / distance + 1.5 * Math.max(62 - distance, 0) - pull) / distance;
        pushX += apartX * force;
        pushY += apartY * force;
      }
      const brake = Math.min(1, longestStep / (Math.hypot(pushX, pushY) + 1e-9));
      node.x = Math.min(Math.max(node.x + pushX * brake, 50), width - 50);
      node.y = Math.min(Math.max(node.y + pushY * brake, 22), height - 34);
    }
  }
  return nodes;
}

/** @param {Trend[]} trends @param {(word: string) => string | null} wordAddress @returns {Figure["draw"]} */
export const trendGraph = (trends, wordAddress) => (width) => {
  if (!trends.length) return nothing(width, "No word trended in this period.");
  const height = width < 500 ? 520 : 400;
  const nodes = layOut(trends, width, height);
  const heaviest = Math.max(...nodes.flatMap(({ edges }) => edges.map(({ weight }) => weight)));
  const edges = nodes.map((from) =>
    from.edges.map(({ word, weight }) => {
      const to = nodes.find((node) => node.word === word && from.word < word);
      const look = { stroke: BLUE, "stroke-width": 0.6 + 5 * Math.sqrt(weight / heaviest), opacity: 0.3 };
      return to && line(from.x, from.y, to.x, to.y, look);
    }),
  );
  const words = nodes.map(({ word, score, count, x, y }) => {
    const radius = 3 + 13 * Math.sqrt(score / (nodes[0].score || 1));
    return link(
      wordAddress(word),
      svg("circle", { cx: x, cy: y, r: radius, fill: BLUE, stroke: PAPER }, tooltip(counted(count, "use"))),
      label(x, y + radius + 12, word, HALO, 100),
    );
  });
  return { height, parts: [edges, words] };
};
