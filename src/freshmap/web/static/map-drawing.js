// The map's two drawings. Each shows only as much as can be read, and returns a note on the rest.
import { svg } from "./svg.js";
import { sum, treemap } from "./treemap.js";

const { a, circle, g, path, rect, text, title } = svg;
const LETTER = 7.2; // About the widest mean width of a label's letters, in pixels.
const SMALLEST_TILE = 5000; // In square pixels: room for a short name.
const REST = 0.2; // The most that "The rest" takes, as a share of the named tiles. Flat sites need it.
const [ROW, ROWS, MOST_EDGES] = [28, 18, 80];

const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const number = (count) => count.toLocaleString("en");
const describe = (node) => [node.name, ...node.about].join(", ");
const frame = (name, width, height, attributes, ...content) =>
  svg.svg(
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": name, ...attributes },
    content,
  );

export function tiles({ nodes, width, everything }) {
  const height = nodes.length > 8 ? 540 : 340;
  const named = nodes.filter((x) => x.kind !== "rest");
  const leastAmong = (some) => (weightOf(some) * SMALLEST_TILE * (1 + REST)) / (width * height);
  const legible = named.filter((x, place) => x.weight >= leastAmong(named.slice(0, place + 1)));
  const shown = worthShowing(named, Math.max(12, legible.length));
  const [least, rest] = [leastAmong(shown) || 1, nodes.filter((x) => !shown.includes(x))];
  const isRestCut = weightOf(rest) > weightOf(shown) * REST;
  if (rest.length) shown.push(remainder(rest, weightOf(shown) * REST, everything));
  shown.sort((x, y) => y.weight - x.weight);
  const weights = shown.map((x) => Math.max(x.weight, least * 1.3));
  const boxes = treemap(weights, { x: 0, y: 0, width: width + 3, height: height + 3 });
  const drawn = boxes.map((box, place) => tile(shown[place], box));
  return [
    frame("Folders and pages", width, height, {}, drawn),
    [
      shown.at(-1).weight < least && "The smallest tiles are enlarged to be read. ",
      shown.some((x) => x.broken) && "A red edge holds broken pages. ",
      isRestCut && "“The rest” is drawn smaller than it is.",
    ],
  ];
}

const weightOf = (nodes) => sum(nodes.map((x) => x.weight));

/** The largest, and those with the most errors, which are small but are what one looks for. */
const worthShowing = (nodes, count) => nodes.filter((x, place) => place < count || x.isFaulty);

function remainder(nodes, most, href) {
  const urls = sum(nodes.map((x) => x.pages));
  return {
    name: "The rest",
    about: [`${number(urls)} URL${urls === 1 ? "" : "s"}`],
    weight: Math.min(weightOf(nodes), most),
    tone: "grey",
    shares: nodes.flatMap((x) => x.shares),
    href,
  };
}

function tile(node, box) {
  const [width, height] = [Math.max(box.width - 3, 1), Math.max(box.height - 3, 1)];
  const letters = Math.floor((width - 12) / LETTER);
  const names =
    letters > 2 ? wrap(node.name, letters, Math.min(3, Math.floor((height - 10) / 16))) : [];
  const about = node.about.filter((x) => x.length <= letters);
  const lines = [...names, ...about].slice(0, names.length && Math.floor((height - 10) / 16));
  return a(
    {
      href: node.href,
      class: node.tone,
      transform: `translate(${box.x} ${box.y})`,
      "aria-label": describe(node),
    },
    title(describe(node)),
    rect({ class: node.broken ? "tile faulty" : "tile", width, height, rx: 3 }),
    strip(node.shares, width, height),
    lines.map((line, place) =>
      text({ x: 7, y: 18 + place * 16, class: place < names.length && "strong" }, line),
    ),
  );
}

/** Break a name into lines, at its punctuation where that wastes little room. */
function wrap(name, letters, lines) {
  if (lines < 1) return [];
  if (name.length <= letters + name.endsWith("/")) return [name];
  if (lines === 1) return [clip(name, letters)];
  const cut =
    [...name.slice(0, letters + 1).matchAll(/(?<=[-._ ])|(?<=[a-z])(?=[A-Z])/g)].findLast(
      (x) => x.index <= letters,
    )?.index ?? 0;
  const end = cut >= letters / 3 ? cut : letters;
  return [name.slice(0, end), ...wrap(name.slice(end), letters, lines - 1)];
}

/** The shares of each colour along a tile's foot. Even one in 10,000 stays visible. */
function strip(shares, width, height) {
  const parts = [...Map.groupBy(shares, ([tone]) => tone)].map(([tone, x]) => [
    tone,
    sum(x.map(([, count]) => count)),
  ]);
  const [total, least] = [sum(parts.map(([, count]) => count)), Math.min(5, width / parts.length)];
  let x = 0;
  return parts.map(([tone, count]) => {
    const length = least + ((width - least * parts.length) * count) / total;
    x += length;
    return rect({ class: `mark ${tone}`, x: x - length, y: height - 4, width: length, height: 4 });
  });
}

/** Nodes stand on a ring, one to a row on each side, so that no two labels can meet. */
export function network({ nodes, edges, width }) {
  const sides = width > 700 ? 2 : 1;
  const shown = worthShowing(
    nodes.filter((x) => x.kind !== "rest"),
    ROWS * sides,
  );
  const rows = Math.ceil(shown.length / sides);
  const height = Math.max(rows * ROW, 260) + 16;
  const centre = { x: sides === 2 ? width / 2 : 0, y: height / 2 };
  const radius = sides === 2 ? Math.min(width * 0.25, height * 0.6) : width * 0.42;
  const places = new Map(
    shown.map((node, place) => {
      const side = place % sides ? -1 : 1;
      const rise = ((Math.floor(place / sides) + 0.5) / rows) * 2 - 1;
      const x = centre.x + side * radius * Math.sqrt(1 - (rise * 0.92) ** 2);
      return [node.id, { x, y: centre.y + rise * (centre.y - 8), side }];
    }),
  );
  const among = edges
    .filter((x) => places.has(x.source) && places.has(x.target))
    .sort((x, y) => y.links - x.links);
  const curve = ({ source, target, links }, kind = "") => {
    const [from, to] = [places.get(source), places.get(target)];
    // Neighbours are joined near the rim, and the two directions lie apart.
    const reach = Math.min(1, Math.hypot(from.x - to.x, from.y - to.y) / (radius * 1.6) + 0.05);
    const bend = 1 - reach * (kind === "inward" ? 0.7 : 0.9);
    const [x, y] = ["x", "y"].map(
      (axis) => centre[axis] + ((from[axis] + to[axis]) / 2 - centre[axis]) * bend,
    );
    const thickness = 0.75 + (among[0].links > 1 ? 5 * Math.sqrt(links / among[0].links) : 0.5);
    return path({
      class: `edge ${kind}`,
      d: `M${from.x} ${from.y}Q${x} ${y} ${to.x} ${to.y}`,
      "stroke-width": thickness,
    });
  };
  const dot = (node) => {
    const { x, y, side } = places.get(node.id);
    const [out, inward] = ["source", "target"].map((end) =>
      among.filter((edge) => edge[end] === node.id),
    );
    const count = (some) => number(sum(some.map((edge) => edge.links)));
    const name = `${describe(node)}, ${count(inward)} links in, ${count(out)} out, of those drawn`;
    const letters = Math.floor(((side > 0 ? width - x : x) - 20) / LETTER);
    const drawn = (some, kind) => some.map((edge) => curve(edge, kind));
    return g(
      { class: `node ${node.tone}` },
      g({ class: "own" }, drawn(out), drawn(inward, "inward")),
      a(
        { href: node.href, "aria-label": name },
        title(name),
        circle({ class: "target", cx: x, cy: y, r: ROW / 2 }),
        circle({
          class: node.broken ? "mark faulty" : "mark",
          cx: x,
          cy: y,
          r: Math.max(5, 14 * Math.sqrt(node.weight / (shown[0].weight || 1))),
        }),
        text(
          { class: "strong", x: x + side * 20, y: y + 4, "text-anchor": side < 0 && "end" },
          clip(node.name, letters),
        ),
      ),
    );
  };
  const heaviest = shown.map(({ id }) => among.find((x) => x.source === id || x.target === id));
  const always = among.filter((edge, place) => place < MOST_EDGES || heaviest.includes(edge));
  const lines = g(
    { class: "edges" },
    always.map((edge) => curve(edge)),
  );
  return [
    frame(
      "Links between folders and pages",
      width,
      height,
      { class: "network" },
      lines,
      shown.map(dot),
    ),
    [
      shown.length < nodes.length && "Only the largest, and the heaviest links, are drawn. ",
      shown.some((x) => x.broken) && "A red ring holds broken pages. ",
      among.length
        ? "A thicker line is more links. Point at a name, or tab to it, for its links out (green) and in (amber)."
        : "No link joins these.",
    ],
  ];
}
