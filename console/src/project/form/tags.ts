import type { Api } from "../../api/client";

/** A path is tag names joined by `/`, which match in any case. Edits return a new tree. */
export type Tag = Api["Tag"];

const namesIn = (path: string): string[] =>
  path.split("/").filter((name) => name !== "" && name !== ".");
const isNamed = (name: string) => (tag: Tag) => tag.name.toLowerCase() === name.toLowerCase();

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
export const lastName = (path: string): string => namesIn(path).at(-1) ?? "";
const parentOf = (path: string): string => namesIn(path).slice(0, -1).join("/");

export const tagAt = (tag: Tag, path: string): Tag | undefined =>
  namesIn(path).reduce<Tag | undefined>(
    (parent, name) => parent?.children?.find(isNamed(name)),
    tag,
  );

export const textAt = (tag: Tag, path: string): string => tagAt(tag, path)?.text ?? "";

export const flagAt = (tag: Tag, path: string, otherwise = false): boolean =>
  tagAt(tag, path) ? /^(y|yes|true|t)$/i.test(textAt(tag, path).trim()) : otherwise;

export const yesNo = (flag: boolean): string => (flag ? "Y" : "N");

/** Every repetition of the last tag of `path`. */
export const listAt = (tag: Tag, path: string): Tag[] =>
  tagAt(tag, parentOf(path))?.children?.filter(isNamed(lastName(path))) ?? [];

/** What is absent on the way is created, unless `change` leaves it as it is. */
export function update(tag: Tag, path: string, change: (own: Tag) => Tag): Tag {
  const [name, ...rest] = namesIn(path);
  if (name === undefined) return change(tag);
  const children = tag.children ?? [];
  const index = children.findIndex(isNamed(name));
  const old = children[index] ?? { name };
  const child = update(old, rest.join("/"), change);
  return child === old
    ? tag
    : { name: tag.name, children: index < 0 ? [...children, child] : children.with(index, child) };
}

export const setText = (tag: Tag, path: string, text: string): Tag =>
  update(tag, path, (own) => ((own.text ?? "") === text ? own : { name: own.name, text }));

export const setTexts = (tag: Tag, texts: Record<string, string>): Tag =>
  Object.entries(texts).reduce((own, [path, text]) => setText(own, path, text), tag);

/** The items take the places of the old ones, and further ones follow the last. */
export function setList(tag: Tag, path: string, items: Tag[]): Tag {
  const [old, isItem] = [listAt(tag, path), isNamed(lastName(path))];
  if (old.length === items.length && old.every((own, index) => own === items[index])) return tag;
  return update(tag, parentOf(path), ({ name, children = [] }) => {
    const [rest, last] = [[...items], children.findLastIndex(isItem)];
    const placed = children.flatMap((own, index) =>
      index === last ? rest.splice(0) : isItem(own) ? rest.splice(0, 1) : [own],
    );
    return { name, children: [...placed, ...rest] };
  });
}

export const editList = (tag: Tag, path: string, change: (items: Tag[]) => Tag[]): Tag =>
  setList(tag, path, change(listAt(tag, path)));
