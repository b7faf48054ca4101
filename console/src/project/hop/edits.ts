import { hopsIn, nodeId, nodesIn, noteId, notesIn, type Point } from "../../graph/model";
import { namesNode } from "../form/meanings";
import { mapTexts, withDefaults } from "../form/settings";
import {
  editList,
  listAt,
  sameName,
  setText,
  setTexts,
  type Tag,
  textAt,
  yesNo,
} from "../form/tags";
import {
  endsOf,
  ERRORS,
  findNode,
  handles,
  hopsOf,
  isWorkflow,
  kindOf,
  nameOf,
  nodesOf,
  NOTES,
  pathsOf,
  placeAt,
} from "./document";
import { type Plugin, type Plugins, STARTERS } from "./plugins";

const STEP = { x: 144, y: 112 };
const FIRST_PLACE = { x: 96, y: 96 };

const placed = (tag: Tag, path: string, { x, y }: Point): Tag =>
  setTexts(tag, { [`${path}/xloc`]: String(x), [`${path}/yloc`]: String(y) });

export const editAt = (root: Tag, path: string, index: number, edit: (tag: Tag) => Tag): Tag =>
  editList(root, path, (all) => all.map((own, at) => (at === index ? edit(own) : own)));

export const editNode = (root: Tag, name: string, edit: (node: Tag) => Tag): Tag =>
  editAt(root, pathsOf(root).nodes, nodesOf(root).indexOf(findNode(root, name) as Tag), edit);

export function freeName(root: Tag, wanted: string): string {
  let name = wanted;
  for (let number = 2; findNode(root, name); number++) name = `${wanted} ${number}`;
  return name;
}

/** To the right of `after`, or else in the first column, and below whatever is there. */
export function freePlace(root: Tag, after?: string): Point {
  const { place } = pathsOf(root);
  const taken = [
    ...nodesOf(root).map((node) => placeAt(node, place)),
    ...listAt(root, NOTES).map((note) => placeAt(note, ".")),
  ];
  const before = after === undefined ? undefined : findNode(root, after);
  const point = before ? { ...placeAt(before, place) } : { ...FIRST_PLACE };
  if (before) point.x += STEP.x;
  while (taken.some(({ x, y }) => Math.abs(x - point.x) < 96 && Math.abs(y - point.y) < 80))
    point.y += STEP.y;
  return point;
}

function append(root: Tag, node: Tag, place: Point): Tag {
  const paths = pathsOf(root);
  return editList(root, paths.nodes, (all) => [...all, placed(node, paths.place, place)]);
}

export function addNode(root: Tag, plugin: Plugin, name: string, place: Point): Tag {
  const common: Record<string, string> = isWorkflow(root)
    ? { parallel: "N" }
    : { distribute: "Y", copies: "1", "partitioning/method": "none" };
  const node = setTexts(
    { name: pathsOf(root).noun },
    { name, type: plugin.id, ...common, ...STARTERS[plugin.id] },
  );
  return append(root, withDefaults(node, plugin.settings), place);
}

export function duplicate(root: Tag, name: string, copy: string, plugins: Plugins): Tag {
  const node = findNode(root, name);
  // The copy has no hops, so it names no other node.
  return node
    ? append(
        root,
        setText(
          renameIn(node, plugins, () => ""),
          "name",
          copy,
        ),
        freePlace(root, name),
      )
    : root;
}

export const addNote = (root: Tag): Tag =>
  editList(root, NOTES, (all) => [
    ...all,
    placed(setText({ name: "notepad" }, "note", "A note"), ".", freePlace(root)),
  ]);

export function move(root: Tag, places: Map<string, Point>): Tag {
  const { nodes, place } = pathsOf(root);
  const to = (tag: Tag, path: string, point?: Point) => (point ? placed(tag, path, point) : tag);
  const moved = editList(root, nodes, (all) =>
    all.map((node) => to(node, place, places.get(nodeId(nameOf(node))))),
  );
  return editList(moved, NOTES, (all) =>
    all.map((note, index) => to(note, ".", places.get(noteId(index)))),
  );
}

export function connect(root: Tag, from: string, to: string): Tag {
  const exists = hopsOf(root)
    .map(endsOf)
    .some(([a, b]) => sameName(a, from) && sameName(b, to));
  const source = findNode(root, from);
  if (exists || from === to || !source) return root;
  const condition: Record<string, string> = isWorkflow(root)
    ? { evaluation: "Y", unconditional: yesNo(kindOf(source) === "SPECIAL") }
    : {};
  return editList(root, pathsOf(root).hops, (all) => [
    ...all,
    setTexts({ name: "hop" }, { from, to, enabled: "Y", ...condition }),
  ]);
}

/** A transform has at most one error hop. */
export function setErrorHop(root: Tag, from: string, to: string, isError: boolean): Tag {
  if (!isError)
    return editList(root, ERRORS, (all) => all.filter((own) => !handles(from, to)(own)));
  const index = listAt(root, ERRORS).findIndex((own) =>
    sameName(textAt(own, "source_transform"), from),
  );
  const aim = (own: Tag) =>
    setTexts(own, { source_transform: from, target_transform: to, is_enabled: "Y" });
  return index < 0
    ? editList(root, ERRORS, (all) => [...all, aim({ name: "error" })])
    : editAt(root, ERRORS, index, aim);
}

/** Changes each of a node's settings that names another node. */
function renameIn(node: Tag, plugins: Plugins, rename: (name: string) => string): Tag {
  const settings = plugins.get(kindOf(node).toLowerCase())?.settings ?? [];
  return mapTexts(node, settings, (text, setting) =>
    text && namesNode(setting) ? rename(text) : text,
  );
}

export function rename(root: Tag, old: string, name: string, plugins: Plugins): Tag {
  const paths = pathsOf(root);
  const renamed = (text: string) => (sameName(text, old) ? name : text);
  const at = (tags: string[]) => (all: Tag[]) =>
    all.map((own) =>
      tags.reduce((tag, path) => setText(tag, path, renamed(textAt(tag, path))), own),
    );
  let next = editNode(root, old, (node) => setText(node, "name", name));
  next = editList(next, paths.nodes, (all) => all.map((node) => renameIn(node, plugins, renamed)));
  next = editList(next, paths.hops, at(["from", "to"]));
  return editList(next, ERRORS, at(["source_transform", "target_transform"]));
}

/** With a node go its hops, and with a hop go the settings that name its other end. */
export function remove(root: Tag, ids: string[], plugins: Plugins): Tag {
  const [paths, names] = [pathsOf(root), nodesIn(ids)];
  const isGone = (name: string) => names.some((own) => sameName(own, name));
  const hops = hopsOf(root).filter(
    (hop, index) => hopsIn(ids).includes(index) || endsOf(hop).some(isGone),
  );
  let next = editList(root, paths.hops, (all) => all.filter((hop) => !hops.includes(hop)));
  for (const [from, to] of hops.map(endsOf)) {
    const forget = (other: string) => (node: Tag) =>
      renameIn(node, plugins, (own) => (sameName(own, other) ? "" : own));
    next = editNode(
      editNode(setErrorHop(next, from, to, false), from, forget(to)),
      to,
      forget(from),
    );
  }
  next = editList(next, paths.nodes, (all) => all.filter((node) => !names.includes(nameOf(node))));
  return editList(next, NOTES, (all) => all.filter((_, index) => !notesIn(ids).includes(index)));
}
