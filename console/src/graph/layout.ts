import { graphlib, layout } from "@dagrejs/dagre";

import type { Drawing, Point } from "./model";

/** Hop's icons are 32 pixels wide, and ours are larger. */
export const SCALE = 1.25;
export const TILE = { width: 48, height: 48 };
export const CARD = { width: 188, height: 62 };

/** Each node's corner. Those without a saved place are set out from left to right. */
export function positionsOf({ nodes, edges }: Drawing): Map<string, Point> {
  if (nodes.every((node) => node.position)) {
    return new Map(nodes.map(({ name, position }) => [name, scaled(position as Point)]));
  }
  // Dagre keeps its nodes in plain objects, where a name such as "constructor" is taken.
  const keys = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 28, ranksep: 44 });
  for (const key of keys.values()) graph.setNode(key, { ...CARD });
  for (const edge of edges) {
    const [from, to] = [keys.get(edge.from), keys.get(edge.to)];
    if (from && to) graph.setEdge(from, to, {});
  }
  layout(graph);
  return new Map(
    [...keys].map(([name, key]) => {
      const { x, y } = graph.node(key) as Point;
      return [name, { x, y }];
    }),
  );
}

const NAME_WIDTHS = { least: 84, most: 230, gap: 10 };

/** How wide a tile's name may be before it meets that of a neighbour. */
export function roomAt(own: Point, all: Point[]): number {
  const beside = all.filter(({ x, y }) => x !== own.x && Math.abs(y - own.y) < TILE.height);
  const room = beside.reduce(
    (least, { x }) => Math.min(least, Math.abs(x - own.x) - NAME_WIDTHS.gap),
    NAME_WIDTHS.most,
  );
  return Math.max(NAME_WIDTHS.least, room);
}

export const scaled = ({ x, y }: Point): Point => ({ x: x * SCALE, y: y * SCALE });
export const unscaled = ({ x, y }: Point): Point => ({
  x: Math.round(x / SCALE),
  y: Math.round(y / SCALE),
});

const NOTE = { font: "12px Inter, system-ui, sans-serif", line: 17, padding: 22 };

/** A note is as large as its text, as in Hop, unless it has been given a width. */
export function noteSize(text: string, savedWidth = 0): { width: number; height: number } {
  const ruler = document.createElement("canvas").getContext("2d");
  if (ruler) ruler.font = NOTE.font;
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => (ruler?.measureText(line).width ?? 0) * 1.04);
  const widest = savedWidth > 100 ? savedWidth * SCALE : 900;
  const width = Math.ceil(Math.min(widest, Math.max(60, ...lines)));
  const count = lines.reduce((sum, own) => sum + Math.max(1, Math.ceil(own / width)), 0);
  return { width: width + NOTE.padding, height: count * NOTE.line + NOTE.padding };
}
