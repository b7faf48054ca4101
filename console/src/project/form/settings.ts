import { labelOf } from "./labels";
import { editList, lastName, listAt, setText, type Tag, tagAt, update, yesNo } from "./tags";

export type Schema = {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  properties?: Record<string, Schema>;
  items?: Schema;
  enum?: (string | null)[];
  const?: string;
  oneOf?: Schema[];
  anyOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
};

/** What a form needs to know of one property of a schema. */
export type Setting = {
  path: string;
  label: string;
  help: string;
  kind: "text" | "number" | "flag" | "choice" | "group" | "list";
  /** As the file would hold it. */
  fallback: string;
  choices: string[];
  /** What each choice that is a mere number stands for. */
  legend: Map<string, string>;
  /** Of a group, or of each item of a list. A condition holds conditions, so they come on demand. */
  inner: () => Setting[];
};

function resolved(schema: Schema, root: Schema): Schema {
  const inner = schema.$ref
    ? schema.$ref === "#"
      ? root
      : root.$defs?.[lastName(schema.$ref)]
    : schema.anyOf?.[0];
  return inner ? resolved(inner, root) : schema;
}

function settingOf(path: string, property: Schema, root: Schema): Setting {
  const shape = resolved(property, root);
  const item = shape.items && resolved(shape.items, root);
  const types = [shape.type].flat();
  const choices = [shape, ...(shape.oneOf ?? [])]
    .flatMap((own) => own.enum ?? own.const ?? [])
    .filter((own) => own !== null);
  const fallback = property.default;
  const kinds = {
    list: item,
    group: types.includes("object"),
    choice: choices.length,
    flag: types.includes("boolean"),
    number: types.includes("integer"),
  };
  return {
    path,
    label: property.title ?? labelOf((item && path.split("/").at(-2)) ?? path),
    help: (property.description ?? "").replace(/\s+/g, " "),
    kind: (Object.entries(kinds).find(([, applies]) => applies)?.[0] ?? "text") as Setting["kind"],
    fallback:
      typeof fallback === "boolean"
        ? yesNo(fallback)
        : typeof fallback === "string" || typeof fallback === "number"
          ? String(fallback)
          : "",
    choices,
    legend: new Map(
      shape.oneOf?.flatMap(({ const: code = "", description }) =>
        /^-?\d+$/.test(code) && description ? [[code, description.replace(/\.$/, "")]] : [],
      ),
    ),
    inner: () =>
      item && !item.properties
        ? [
            {
              ...settingOf(".", { ...item, description: property.description }, root),
              label: labelOf(lastName(path)),
            },
          ]
        : settingsOf(item ?? shape, root),
  };
}

export function settingsOf(schema: Schema, root = schema): Setting[] {
  const all = Object.entries(schema.properties ?? {}).flatMap(([path, property]) => {
    const setting = settingOf(path, property, root);
    return setting.kind === "group" && lastName(path) === "" ? setting.inner() : [setting];
  });
  // `lookup/key` and `lookup/value` would both be "Lookup".
  const isShared = (own: Setting) =>
    all.some((other) => other !== own && other.label === own.label);
  return all.map((own) => (isShared(own) ? { ...own, label: labelOf(own.path) } : own));
}

export function isSet(tag: Tag, setting: Setting): boolean {
  const own = tagAt(tag, setting.path);
  if (setting.kind === "list") return listAt(tag, setting.path).length > 0;
  if (setting.kind === "group")
    return own !== undefined && setting.inner().some((inner) => isSet(own, inner));
  return (
    Boolean(own?.text) && own?.text !== (setting.fallback || (setting.kind === "flag" ? "N" : ""))
  );
}

/** Writes each default out, as Hop does: it reads some absent tags as null or 0. */
export function withDefaults(tag: Tag, settings: Setting[]): Tag {
  return settings.reduce((own, { path, kind, fallback, choices, inner }) => {
    if (kind === "group")
      return /(^|\/)value$/.test(path)
        ? own
        : update(own, path, (group) => withDefaults(group, inner()));
    const text =
      fallback ||
      (kind === "number" && /length|precision/.test(path)
        ? "-1"
        : choices.includes("none")
          ? "none"
          : "");
    return kind === "list" || tagAt(own, path) ? own : setText(own, path, text);
  }, tag);
}

/** Changes the text of each setting that the file has, at any depth. */
export function mapTexts(
  tag: Tag,
  settings: Setting[],
  change: (text: string, setting: Setting) => string,
): Tag {
  return settings.reduce((own, setting) => {
    const { path, kind, inner } = setting;
    const found = tagAt(own, path);
    if (!found) return own;
    if (kind === "group") return update(own, path, (group) => mapTexts(group, inner(), change));
    if (kind === "list")
      return editList(own, path, (items) => items.map((item) => mapTexts(item, inner(), change)));
    return setText(own, path, change(found.text ?? "", setting));
  }, tag);
}
