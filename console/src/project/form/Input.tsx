import {
  Autocomplete,
  NativeSelect,
  PasswordInput,
  Switch,
  Textarea,
  TextInput,
} from "@mantine/core";
import { type ReactNode, use, useId, useState } from "react";

import { Code } from "../sql/Code";
import { type Change, SurroundingsContext } from "./context";
import { meaningOf } from "./meanings";
import type { Setting } from "./settings";
import { flagAt, setText, type Tag, textAt, yesNo } from "./tags";

/** A description marks code with backticks. */
export const helpOf = ({ help }: Setting): ReactNode =>
  help &&
  help.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

/** In a row of a list, it has only `name` for a label, which is not shown. */
type Props = { setting: Setting; tag: Tag; onChange: Change; name?: string };

export function Input({ setting, tag, onChange, name }: Props) {
  const { path, kind, label, fallback, choices, legend } = setting;
  const [value, topic, meaning] = [textAt(tag, path), useId(), meaningOf(setting)];
  const { suggestions } = use(SurroundingsContext);
  // An input that has had several lines stays, and keeps the focus.
  const [hasLines, setHasLines] = useState(false);
  if (!hasLines && value.includes("\n")) setHasLines(true);
  const set = (text: string) =>
    onChange(
      (own) => setText(own, path, text),
      kind === "text" || kind === "number" ? topic : undefined,
    );
  const labels = name ? { "aria-label": name } : { label, description: helpOf(setting) };
  const input = {
    ...labels,
    value,
    onChange: (event: { target: { value: string } }) => set(event.target.value),
  };
  const typed = { placeholder: fallback, spellCheck: false, autoComplete: "off" };
  if (kind === "flag")
    return (
      <Switch
        {...labels}
        checked={flagAt(tag, path, fallback === "Y")}
        onChange={(event) => set(yesNo(event.target.checked))}
      />
    );
  if (kind === "choice") {
    const all = [...new Set(["", ...choices, value])];
    const data = all.map((own) => ({ value: own, label: legend.get(own) ?? own }));
    return <NativeSelect {...input} data={data} />;
  }
  if (kind === "number")
    return (
      <TextInput {...input} {...typed} inputMode="numeric" error={!/^\s*-?\d*\s*$/.test(value)} />
    );
  if (meaning === "secret") return <PasswordInput {...input} autoComplete="new-password" />;
  if (meaning === "sql" && !name) {
    return (
      <fieldset>
        <legend>{label}</legend>
        <Code isInline label={label} language="sql" text={value} onChange={set} />
        <p className="help">{helpOf(setting)}</p>
      </fieldset>
    );
  }
  if (meaning === "script" || hasLines)
    return (
      <Textarea
        {...input}
        {...typed}
        placeholder={name ? label : fallback}
        className="code-input"
        autosize
        minRows={name ? 1 : 3}
        maxRows={name && !meaning ? 3 : 18}
      />
    );
  if (!meaning) return <TextInput {...input} {...typed} />;
  const data = [...new Set(suggestions(meaning))];
  // A finished value still offers the others.
  const filter = data.includes(value)
    ? () => data.slice(0, 200).map((own) => ({ value: own, label: own }))
    : undefined;
  return (
    <Autocomplete
      {...labels}
      {...typed}
      value={value}
      onChange={set}
      data={data}
      limit={200}
      filter={filter}
      comboboxProps={{ keepMounted: false, width: name ? 220 : "target", position: "bottom-start" }}
    />
  );
}
