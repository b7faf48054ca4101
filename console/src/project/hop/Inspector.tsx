import { Kbd } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";

import { type Drawing, hopsIn, nodesIn, notesIn } from "../../graph/model";
import { Emblem } from "../../graph/nodes";
import { baseName, counted } from "../../shared/format";
import { IconButton } from "../../shared/IconButton";
import type { Change } from "../form/context";
import { Form } from "../form/Form";
import { listAt, type Tag } from "../form/tags";
import { InspectorHead } from "../workbench/inspector";
import type { Work } from "../workbench/useWork";
import { COMMON } from "./commonSettings";
import { findNode, hopsOf, isWorkflow, kindOf, nodesOf, NOTES, pathsOf } from "./document";
import { editAt } from "./edits";
import { HopInspector } from "./HopInspector";
import { NodeInspector } from "./NodeInspector";
import type { Plugins } from "./plugins";

/** An open pipeline or workflow, and what can be done to it. */
export type Editor = {
  work: Work;
  root: Tag;
  drawing: Drawing;
  plugins: Plugins;
  change: Change;
  select: (ids: string[]) => void;
  removeSelected: () => void;
  duplicateSelected: () => void;
};

export function Inspector({ editor, selection }: { editor: Editor; selection: string[] }) {
  const { root, change } = editor;
  const removal = (
    <IconButton label="Delete" keys="Del" icon={IconTrash} onClick={editor.removeSelected} />
  );
  if (selection.length > 1)
    return (
      <InspectorHead title={`${selection.length} selected`} kind="Drag to move them together">
        {removal}
      </InspectorHead>
    );
  const [[name], [hop = -1], [note = -1]] = [
    nodesIn(selection),
    hopsIn(selection),
    notesIn(selection),
  ];
  const [node, noteTag] = [
    name === undefined ? undefined : findNode(root, name),
    listAt(root, NOTES)[note],
  ];
  if (node)
    return (
      <NodeInspector
        key={`${nodesOf(root).indexOf(node)} ${kindOf(node)}`}
        editor={editor}
        node={node}
      >
        {removal}
      </NodeInspector>
    );
  if (hopsOf(root)[hop])
    return (
      <HopInspector key={hop} editor={editor} index={hop}>
        {removal}
      </HopInspector>
    );
  if (!noteTag) return <FileInspector editor={editor} />;
  return (
    <>
      <InspectorHead emblem={<Emblem kind="log" />} title="Note" kind="It has no effect on a run">
        {removal}
      </InspectorHead>
      <div className="form padded">
        <Form
          settings={COMMON.note}
          tag={noteTag}
          onChange={(edit, topic) => change((own) => editAt(own, NOTES, note, edit), topic)}
        />
      </div>
    </>
  );
}

function FileInspector({ editor: { root, drawing, change, work } }: { editor: Editor }) {
  const [kind, { noun }] = [
    isWorkflow(root) ? ("workflow" as const) : ("pipeline" as const),
    pathsOf(root),
  ];
  const keys = {
    A: "Add after the selected one",
    Enter: "Select what has the focus",
    "← ↑ → ↓": "Move the selection",
    "Shift+drag": "Select several",
    "Ctrl+D": "Duplicate",
    "Ctrl+S": "Save",
    "Ctrl+Enter": "Run",
    "Ctrl+K": "Find a file",
  };
  return (
    <>
      <InspectorHead
        emblem={<Emblem kind={kind} />}
        title={baseName(work.path)}
        kind={`${counted(drawing.nodes.length, noun)}, ${counted(drawing.edges.length, "hop")}`}
      />
      <div className="form padded">
        <Form settings={COMMON[kind]} tag={root} onChange={change} />
      </div>
      <dl className="keys" aria-label="Keys">
        {Object.entries(keys).map(([key, effect]) => (
          <div key={key}>
            <dt>{effect}</dt>
            <dd>
              <Kbd size="xs">{key}</Kbd>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
