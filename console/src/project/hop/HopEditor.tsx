import { Button } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconNote, IconPlus, IconRoute } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { useLocation } from "wouter";

import type { Api } from "../../api/client";
import { Canvas } from "../../graph/Canvas";
import { marksOf } from "../../graph/marks";
import { nodeId, nodesIn, noteId } from "../../graph/model";
import { IconButton } from "../../shared/IconButton";
import { Empty } from "../../shared/states";
import { useStable } from "../../shared/useStable";
import { type Draft, edit } from "../drafts";
import type { Change } from "../form/context";
import type { Tag } from "../form/tags";
import { fileLink } from "../queries";
import { useSelection } from "../workbench/useSelection";
import { useWork } from "../workbench/useWork";
import { Workbench } from "../workbench/Workbench";
import { drawingOf, findNode, isWorkflow, pathsOf } from "./document";
import { addNode, addNote, connect, duplicate, freeName, freePlace, move, remove } from "./edits";
import { type Editor, Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { type Plugin, usePluginsOf } from "./plugins";

export function HopEditor({ path, draft, root }: { path: string; draft: Draft; root: Tag }) {
  const [, navigate] = useLocation();
  const work = useWork(path, draft);
  const plugins = usePluginsOf(isWorkflow(root));
  const [selection, select] = useSelection();
  const [isAdding, setAdding] = useState(false);
  const {
    problems,
    progress,
    analysis: { data },
  } = work;
  // Typing into a form leaves the picture as it is, and must not draw it again.
  const drawing = useStable(useMemo(() => drawingOf(root, data?.drawing), [root, data]));
  const marks = useMemo(() => marksOf(drawing, problems, progress), [drawing, problems, progress]);
  const node = nodesIn(selection).find((name) => selection.length === 1 && findNode(root, name));
  const { noun } = pathsOf(root);

  const change: Change = (next, topic) =>
    edit(
      path,
      (content) => {
        const own = "root" in content ? next(content.root) : undefined;
        return own && "root" in content && own !== content.root ? { root: own } : content;
      },
      topic,
    );
  function add(plugin: Plugin) {
    const name = freeName(root, plugin.title);
    change((own) => {
      const added = addNode(own, plugin, name, freePlace(own, node));
      return node ? connect(added, node, name) : added;
    });
    select([nodeId(name)]);
    document.getElementById("inspector")?.focus();
  }
  const editor: Editor | undefined = plugins && {
    work,
    root,
    drawing,
    plugins,
    change,
    select,
    removeSelected() {
      change((own) => remove(own, selection, plugins));
      select([]);
    },
    duplicateSelected() {
      if (!node) return;
      const copy = freeName(root, node);
      change((own) => duplicate(own, node, copy, plugins));
      select([nodeId(copy)]);
    },
  };
  const onCanvas = (act?: () => void) => (event: KeyboardEvent) => {
    if (event.target === document.body || (event.target as Element).closest(".canvas")) act?.();
  };
  useHotkeys([
    ["A", () => document.querySelector("[role=dialog]") ?? setAdding(true)],
    ["Delete", onCanvas(editor?.removeSelected)],
    ["Backspace", onCanvas(editor?.removeSelected)],
    ["mod+D", onCanvas(editor?.duplicateSelected)],
  ]);
  function openProblem({ nodes, position }: Api["Problem"]) {
    const isElsewhere =
      nodes.length > 1 && position && position.file !== path && !position.file.startsWith("/");
    if (isElsewhere) navigate(fileLink(position.file, { node: nodes.at(-1), panel: "problems" }));
    else if (nodes[0]) select([nodeId(nodes[0])]);
  }
  function openCalled(name: string) {
    const called = data?.nodes[name]?.calls?.[0];
    if (called) navigate(fileLink(called));
  }

  const tools = (
    <>
      <Button
        variant="default"
        leftSection={<IconPlus size={15} />}
        onClick={() => setAdding(true)}
      >
        Add {noun}
      </Button>
      <IconButton
        label="Add a note"
        icon={IconNote}
        onClick={() => {
          change(addNote);
          select([noteId(drawing.notes.length)]);
        }}
      />
    </>
  );
  return (
    <Workbench
      work={work}
      node={node}
      tools={tools}
      inspector={editor && <Inspector editor={editor} selection={selection} />}
      onOpenProblem={openProblem}
    >
      <Canvas
        fills
        label={isWorkflow(root) ? "Workflow" : "Pipeline"}
        drawing={drawing}
        marks={marks}
        selection={selection}
        onSelect={select}
        onOpen={openCalled}
        editing={{
          onMove: (places) =>
            change((own) => move(own, places), `move ${[...places.keys()].join()}`),
          onConnect: (from, to) => change((own) => connect(own, from, to)),
        }}
      >
        {drawing.nodes.length + drawing.notes.length === 0 && (
          <Empty
            icon={IconRoute}
            title="Nothing is drawn yet"
            action={<Button onClick={() => setAdding(true)}>Add the first {noun}</Button>}
          >
            Start with an input. Each one that you add follows the selected one.
          </Empty>
        )}
      </Canvas>
      {isAdding && plugins && (
        <Palette
          noun={noun}
          after={node}
          plugins={plugins}
          onPick={add}
          onClose={() => setAdding(false)}
        />
      )}
    </Workbench>
  );
}
