import { type ReactNode, useState } from "react";

import type { Change } from "./context";
import { helpOf, Input } from "./Input";
import { List } from "./List";
import { isSet, type Setting } from "./settings";
import { lastName, type Tag, tagAt, update } from "./tags";
import { unlisted } from "./unlisted";

export type FormProps = { settings: Setting[]; tag: Tag; onChange: Change };

/** A longer form starts with its first settings, its lists and whatever is set. */
const SHORT_FORM = 7;
const FIRST_SETTINGS = 2;

export function Form({ settings, tag, onChange }: FormProps) {
  // An input stays where it is while it is being edited.
  const [first] = useState(tag);
  // A condition that holds conditions has no use for its own comparison.
  const isComposite = settings.some(
    (own) =>
      own.kind === "list" &&
      isSet(first, own) &&
      own.inner().some((inner) => inner.path === own.path),
  );
  const isUpFront = (setting: Setting, index: number) =>
    isSet(first, setting) ||
    setting.kind === "list" ||
    (!isComposite && (settings.length <= SHORT_FORM || index < FIRST_SETTINGS));
  const rest = settings.filter((setting, index) => !isUpFront(setting, index));
  const draw = (setting: Setting) => (
    <Part key={setting.path} setting={setting} tag={tag} onChange={onChange} />
  );
  return (
    <>
      {settings.filter(isUpFront).map(draw)}
      {rest.length > 0 && (
        <Fold title={`${rest.length} more ${rest.length === 1 ? "setting" : "settings"}`}>
          {rest.map(draw)}
        </Fold>
      )}
    </>
  );
}

/** Also offers the tags that neither its settings nor those at `besides` cover. */
export function WholeForm({ besides = [], ...form }: FormProps & { besides?: string[] }) {
  const others = unlisted(form.tag, [...besides, ...form.settings.map((own) => own.path)]);
  return (
    <>
      <Form {...form} />
      {others.length > 0 && (
        <Fold title="Other tags in the file">
          <Form {...form} settings={others} />
        </Fold>
      )}
    </>
  );
}

function Part({ setting, tag, onChange }: Omit<FormProps, "settings"> & { setting: Setting }) {
  const { kind, path, label } = setting;
  if (kind !== "group" && kind !== "list")
    return <Input setting={setting} tag={tag} onChange={onChange} />;
  return (
    <fieldset>
      <legend>{label}</legend>
      <p className="help">{helpOf(setting)}</p>
      {kind === "list" ? (
        <List setting={setting} tag={tag} onChange={onChange} />
      ) : (
        <div className="form nested">
          <WholeForm
            settings={setting.inner()}
            tag={tagAt(tag, path) ?? { name: lastName(path) }}
            onChange={(edit, topic) => onChange((own) => update(own, path, edit), topic)}
          />
        </div>
      )}
    </fieldset>
  );
}

/** What it holds is drawn only while it is open. */
export function Fold({ title, children }: { title: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <div className="form padded">{children}</div>}
    </details>
  );
}
