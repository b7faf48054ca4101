import { NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";

import { Emblem } from "../../graph/nodes";
import { Form } from "../form/Form";
import { type Meaning, meaningOf } from "../form/meanings";
import { listAt, sameName, setText, setTexts, type Tag, textAt, yesNo } from "../form/tags";
import { InspectorHead } from "../workbench/inspector";
import { COMMON } from "./commonSettings";
import {
  conditionOf,
  endsOf,
  ERRORS,
  findNode,
  handles,
  hopsOf,
  isWorkflow,
  kindOf,
  pathsOf,
} from "./document";
import { editAt, editNode, setErrorHop } from "./edits";
import type { Editor } from "./Inspector";

/** One way to use a hop. `set` gives it that role, or takes it away. */
type Role = { label: string; isTaken: boolean; set: (root: Tag, isOn: boolean) => Tag };

const CONDITIONS = { true: "On success", false: "On failure", always: "Always" };

function workflowRoles(hop: Tag, index: number): Role[] {
  return Object.entries(CONDITIONS).map(([kind, label]) => {
    const tags = {
      unconditional: yesNo(kind === "always"),
      ...(kind !== "always" && { evaluation: yesNo(kind === "true") }),
    };
    return {
      label,
      isTaken: conditionOf(hop) === kind,
      set: (root, isOn) =>
        isOn ? editAt(root, pathsOf(root).hops, index, (own) => setTexts(own, tags)) : root,
    };
  });
}

/** Beyond rows and errors, each setting by which one end can name the other is a role. */
function pipelineRoles({ root, plugins }: Editor, from: string, to: string): Role[] {
  function named(owner: string, meaning: Meaning, other: string): Role[] {
    const node = findNode(root, owner) ?? { name: "" };
    const settings =
      plugins
        .get(kindOf(node).toLowerCase())
        ?.settings.filter((own) => meaningOf(own) === meaning) ?? [];
    return settings.map(({ path, label, help }) => ({
      label:
        meaning === "receiver"
          ? label
          : `${label}: ${help.replace(/^(The|A) transform (that|whose) |\..*/g, "")}`,
      isTaken: sameName(textAt(node, path), other),
      set: (own, isOn) => editNode(own, owner, (tag) => setText(tag, path, isOn ? other : "")),
    }));
  }
  const error: Role = {
    label: "Rows that fail",
    isTaken: listAt(root, ERRORS).some(handles(from, to)),
    set: (own, isOn) => setErrorHop(own, from, to, isOn),
  };
  const special = [...named(from, "receiver", to), ...named(to, "sender", from), error];
  return [
    { label: "The main rows", isTaken: !special.some((role) => role.isTaken), set: (own) => own },
    ...special,
  ];
}

export function HopInspector({
  editor,
  index,
  children,
}: {
  editor: Editor;
  index: number;
  children: ReactNode;
}) {
  const { root, change } = editor;
  const hop = hopsOf(root)[index] as Tag;
  const [from, to] = endsOf(hop);
  const roles = isWorkflow(root) ? workflowRoles(hop, index) : pipelineRoles(editor, from, to);
  const current = roles.findIndex((role) => role.isTaken);
  const handling = listAt(root, ERRORS).findIndex(handles(from, to));
  const formAt = (path: string, at: number) => ({
    tag: listAt(root, path)[at] as Tag,
    onChange: (edit: (tag: Tag) => Tag, topic?: string) =>
      change((own) => editAt(own, path, at, edit), topic),
  });
  return (
    <>
      <InspectorHead emblem={<Emblem kind="switch" />} title={`${from} → ${to}`} kind="Hop">
        {children}
      </InspectorHead>
      <div className="form padded">
        <NativeSelect
          label={isWorkflow(root) ? "It is followed" : "It carries"}
          data={roles.map(({ label }, at) => ({ label, value: String(at) }))}
          value={current}
          onChange={({ target: { value } }) =>
            change(
              (own) =>
                roles[Number(value)]?.set(roles[current]?.set(own, false) ?? own, true) ?? own,
            )
          }
        />
        <Form settings={COMMON.hop} {...formAt(pathsOf(root).hops, index)} />
        {handling >= 0 && <Form settings={COMMON.errors} {...formAt(ERRORS, handling)} />}
      </div>
    </>
  );
}
