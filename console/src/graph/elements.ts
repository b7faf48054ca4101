import { Position } from "@xyflow/react";

import { titleOf } from "./appearance";
import type { HopKind, Link } from "./edges";
import { CARD, noteSize, positionsOf, roomAt, scaled, TILE } from "./layout";
import { type Drawing, hopId, type Marks, nodeId, noteId, shortName } from "./model";
import type { Shape } from "./nodes";

/** With sizes and handles given, React Flow need not measure anything before it draws. */
function sized({ width, height }: { width: number; height: number }) {
  const handle = { y: height / 2, width: 0, height: 0 };
  const handles: Shape["handles"] = [
    { ...handle, type: "source", position: Position.Right, x: width },
    { ...handle, type: "target", position: Position.Left, x: 0 },
  ];
  return { width, height, measured: { width, height }, handles };
}

const ORIGIN = { x: 0, y: 0 };

const typeOf = (drawing: Drawing) =>
  drawing.nodes.every((node) => node.position) ? "tile" : "card";

export function shapesOf(drawing: Drawing): Shape[] {
  const [positions, type] = [positionsOf(drawing), typeOf(drawing)];
  const places = [...positions.values()];
  const size = sized(type === "tile" ? TILE : CARD);
  const notes = drawing.notes.map(({ text, position, width }, index): Shape => ({
    ...sized(noteSize(text, width)),
    id: noteId(index),
    type: "note",
    zIndex: -1,
    position: scaled(position),
    data: { name: text, kind: "note" },
    ariaLabel: "Note",
  }));
  // A file that has two nodes of one name is refused, but can still be opened.
  const nodes = new Map(
    drawing.nodes.map(({ name, kind }): [string, Shape] => [
      name,
      {
        ...size,
        id: nodeId(name),
        type,
        position: positions.get(name) ?? ORIGIN,
        data: { name, kind, room: roomAt(positions.get(name) ?? ORIGIN, places) },
        ariaLabel: `${shortName(name)}, ${titleOf(kind)}`,
      },
    ]),
  );
  return [...nodes.values(), ...notes];
}

export function linksOf(drawing: Drawing, marks: Marks | undefined, selection: string[]): Link[] {
  const [names, type] = [new Set(drawing.nodes.map((node) => node.name)), typeOf(drawing)];
  return drawing.edges.flatMap(({ from, to, enabled, ...edge }, index) => {
    const kind: HopKind = enabled ? edge.kind : "disabled";
    const isFlowing = enabled && Boolean(marks?.get(to)?.rate);
    const link: Link = {
      id: hopId(index),
      type,
      source: nodeId(from),
      target: nodeId(to),
      selected: selection.includes(hopId(index)),
      data: { kind, isFlowing },
      ariaLabel: `${kind} hop from ${shortName(from)} to ${shortName(to)}`,
    };
    return names.has(from) && names.has(to) ? [link] : [];
  });
}
