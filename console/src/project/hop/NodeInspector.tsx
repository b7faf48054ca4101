import { Anchor, Button, Group, NativeSelect, TextInput } from "@mantine/core";
import { IconArrowRight, IconCopy } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import { titleOf } from "../../graph/appearance";
import { hopId, nodeId } from "../../graph/model";
import { Emblem } from "../../graph/nodes";
import { baseName } from "../../shared/format";
import { IconButton } from "../../shared/IconButton";
import { type Change, SurroundingsContext } from "../form/context";
import { Fold, Form, WholeForm } from "../form/Form";
import type { Tag } from "../form/tags";
import { unlisted } from "../form/unlisted";
import { fileLink } from "../queries";
import { FieldsTab, InspectorHead, InspectorTabs } from "../workbench/inspector";
import { COMMON } from "./commonSettings";
import { findNode, isWorkflow, kindOf, nameOf, pathsOf } from "./document";
import { connect, editNode, rename } from "./edits";
import type { Editor } from "./Inspector";
import { useSurroundings } from "./useSurroundings";

type Props = { editor: Editor; node: Tag };

const STRUCTURAL = ["name", "type", "GUI", "xloc", "yloc", "attributes", "attributes_hac"];

export function NodeInspector({ editor, node, children }: Props & { children: ReactNode }) {
  const { work, root, plugins, change, select } = editor;
  const [name, kind, { noun }] = [nameOf(node), kindOf(node), pathsOf(root)];
  const plugin = plugins.get(kind.toLowerCase());
  const surroundings = useSurroundings(editor, node);
  const form = {
    tag: node,
    onChange: ((edit, topic) => change((own) => editNode(own, name, edit), topic)) satisfies Change,
  };
  const besides = [...STRUCTURAL, ...COMMON[noun].map((setting) => setting.path)];
  const facts = work.analysis.data?.nodes[name];
  // Where the file has an older layout, its own tags are edited, so that the same Hop still reads it.
  const listed =
    plugin?.settings.filter(({ path }) => !facts?.relocated?.includes(path.split("/")[0] ?? "")) ??
    [];
  const showsOwnTags = !plugin || listed.length < plugin.settings.length;
  const ownTags = showsOwnTags
    ? unlisted(node, [...besides, ...listed.map((setting) => setting.path)])
    : [];
  const settings = (
    <SurroundingsContext value={surroundings}>
      <div className="form padded">
        {plugin && <p className="help">{plugin.summary}</p>}
        {facts?.calls?.map((file) => (
          <Button
            key={file}
            component={Link}
            href={fileLink(file)}
            variant="default"
            rightSection={<IconArrowRight size={14} />}
          >
            Open {baseName(file)}
          </Button>
        ))}
        <Name editor={editor} node={node} />
        <WholeForm
          settings={[
            ...ownTags.filter((own) => own.kind !== "text"),
            ...listed,
            ...ownTags.filter((own) => own.kind === "text"),
          ]}
          besides={besides}
          {...form}
        />
      </div>
      <Fold title="General">
        <Form settings={COMMON[noun]} {...form} />
      </Fold>
    </SurroundingsContext>
  );
  const fields = isWorkflow(root)
    ? {}
    : {
        Fields: (
          <FieldsTab
            analysis={work.analysis.data}
            node={name}
            onSelect={(own) => select([nodeId(own)])}
          />
        ),
      };
  return (
    <>
      <InspectorHead
        emblem={<Emblem kind={kind} />}
        title={name}
        kind={titleOf(kind)}
        problems={work.problems.filter((own) => own.nodes[0] === name)}
      >
        <IconButton
          label="Duplicate"
          keys="Ctrl+D"
          icon={IconCopy}
          onClick={editor.duplicateSelected}
        />
        {children}
      </InspectorHead>
      <InspectorTabs
        tabs={{ Settings: settings, ...fields, Hops: <Hops editor={editor} node={node} /> }}
      />
    </>
  );
}

/** Hops and other nodes' settings follow once the input is left. */
function Name({ editor: { root, plugins, change, select }, node }: Props) {
  const old = nameOf(node);
  const [typed, setTyped] = useState<string>();
  const name = typed?.trim() ?? old;
  const error =
    name === ""
      ? "It needs a name."
      : (findNode(root, name) ?? node) !== node
        ? "Another one has this name."
        : undefined;
  function commit() {
    setTyped(undefined);
    if (error || name === old) return;
    change((own) => rename(own, old, name, plugins));
    select([nodeId(name)]);
  }
  return (
    <TextInput
      label="Name"
      data-commits
      value={typed ?? old}
      error={error}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={commit}
      onKeyDown={(event) => event.key === "Enter" && !error && commit()}
    />
  );
}

function Hops({ editor: { drawing, change, select }, node }: Props) {
  const name = nameOf(node);
  const others = drawing.nodes
    .map((own) => own.name)
    .filter(
      (own) => own !== name && !drawing.edges.some(({ from, to }) => from === name && to === own),
    );
  const [chosen, setChosen] = useState("");
  const target = others.includes(chosen) ? chosen : others[0];
  return (
    <div className="form padded">
      {drawing.edges.map(
        ({ from, to, kind, enabled }, index) =>
          (from === name || to === name) && (
            <Group key={index} justify="space-between" wrap="nowrap">
              <Anchor component="button" inherit ta="left" onClick={() => select([hopId(index)])}>
                {from === name ? `To ${to}` : `From ${from}`}
              </Anchor>
              <span className="muted">{enabled ? kind : "disabled"}</span>
            </Group>
          ),
      )}
      <Group gap={6} align="end" wrap="nowrap">
        <NativeSelect
          className="grows"
          label="New hop to"
          data={[...new Set(others)]}
          value={target ?? ""}
          onChange={(event) => setChosen(event.target.value)}
        />
        <Button
          variant="default"
          disabled={!target}
          onClick={() => target && change((own) => connect(own, name, target))}
        >
          Add the hop
        </Button>
      </Group>
      <p className="help">On the canvas, drag from the dot at a node's right edge.</p>
    </div>
  );
}
