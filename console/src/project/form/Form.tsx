import { type ReactNode, useState } from "react";

import type { Change } from "./context";
import { helpOf, Input } from "./Input";
import { List } from "./List";
import { isSet, type Setting } from "./settings";
import { lastName, type Tag, tagAt, update } from "./tags";

export type FormProps = { settings: Setting[]; tag: Tag; onChange: Change };

/** A longer form starts with its first settings, its lists and whatever is set. */
const SHORT_FORM = 7;
const FIRST_SETTINGS = 2;

export function Form({ settings, tag, onChange }: FormProps) {
  // An input stays where it is while it is being edited.
  const [first] = useState(tag);
  const isUpFront = (setting: Setting, index: number) =>
    settings.length <= SHORT_FORM ||
    index < FIRST_SETTINGS ||
    setting.kind === "list" ||
    isSet(first, setting);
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
          <Form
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
