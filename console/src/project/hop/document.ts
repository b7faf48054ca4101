import type { Api } from "../../api/client";
import type { Drawing, Point } from "../../graph/model";
import { flagAt, listAt, sameName, type Tag, textAt } from "../form/tags";

export const NOTES = "notepads/notepad";
export const ERRORS = "transform_error_handling/error";

export const isWorkflow = (root: Tag): boolean => sameName(root.name, "workflow");

/** Where a pipeline and a workflow keep their parts. */
export const pathsOf = (root: Tag) =>
  isWorkflow(root)
    ? ({ nodes: "actions/action", hops: "hops/hop", place: ".", noun: "action" } as const)
    : ({ nodes: "transform", hops: "order/hop", place: "GUI", noun: "transform" } as const);

export const nameOf = (node: Tag): string => textAt(node, "name");
export const kindOf = (node: Tag): string => textAt(node, "type").trim();
export const nodesOf = (root: Tag): Tag[] => listAt(root, pathsOf(root).nodes);
export const hopsOf = (root: Tag): Tag[] => listAt(root, pathsOf(root).hops);

export const findNode = (root: Tag, name: string): Tag | undefined =>
  nodesOf(root).find((node) => nameOf(node) === name) ??
  nodesOf(root).find((node) => sameName(nameOf(node), name));

export const endsOf = (hop: Tag): [string, string] => [textAt(hop, "from"), textAt(hop, "to")];

export const handles =
  (from: string, to: string) =>
  (handling: Tag): boolean =>
    sameName(textAt(handling, "source_transform"), from) &&
    sameName(textAt(handling, "target_transform"), to);

export const placeAt = (tag: Tag, path: string): Point => ({
  x: parseInt(textAt(tag, `${path}/xloc`)) || 0,
  y: parseInt(textAt(tag, `${path}/yloc`)) || 0,
});

export const conditionOf = (hop: Tag): Api["EdgeKind"] =>
  flagAt(hop, "unconditional") ? "always" : flagAt(hop, "evaluation", true) ? "true" : "false";

/** It follows each edit at once. What only the transforms' settings tell comes from `planned`. */
export function drawingOf(root: Tag, planned?: Api["Drawing"]): Drawing {
  const nodes = nodesOf(root).map((node) => ({
    name: nameOf(node),
    kind: kindOf(node),
    position: placeAt(node, pathsOf(root).place),
  }));
  const spellings = new Map(
    nodes.flatMap(({ name }) => [
      [name.toLowerCase(), name],
      [name, name],
    ]),
  );
  const roles = new Map(planned?.edges.map(({ from, to, kind }) => [`${from}\n${to}`, kind]));
  const edges = hopsOf(root).map((hop) => {
    const [from = "", to = ""] = endsOf(hop).map(
      (own) => spellings.get(own) ?? spellings.get(own.toLowerCase()) ?? own,
    );
    const kind = isWorkflow(root)
      ? conditionOf(hop)
      : listAt(root, ERRORS).some(handles(from, to))
        ? "error"
        : (roles.get(`${from}\n${to}`) ?? "main");
    return { from, to, kind, enabled: flagAt(hop, "enabled", true) };
  });
  const notes = listAt(root, NOTES).map((note) => ({
    text: textAt(note, "note"),
    position: placeAt(note, "."),
    width: parseInt(textAt(note, "width")) || 0,
  }));
  return { name: "", nodes, edges, notes };
}
