import { type Schema, type Setting, settingsOf } from "./settings";
import type { Tag } from "./tags";

const childrenByName = (tags: Tag[]) =>
  Map.groupBy(
    tags.flatMap((tag) => tag.children ?? []),
    (tag) => tag.name,
  );

/** Describes the tags of one name by what they hold. */
function shapeOf(parents: Tag[], name: string, all: Tag[]): Schema {
  const properties = [...childrenByName(all)].map(
    ([inner, own]) => [inner, { ...shapeOf(all, inner, own), title: inner }] as const,
  );
  const shape =
    properties.length > 0 ? { type: "object", properties: Object.fromEntries(properties) } : {};
  const repeats = parents.some(
    (parent) => (parent.children?.filter((own) => own.name === name).length ?? 0) > 1,
  );
  return repeats ? { items: shape } : shape;
}

/** Settings for the tags that none of `paths` covers: older spellings, and what penstock does not read. */
export function unlisted(tag: Tag, paths: string[], prefix = ""): Setting[] {
  const known = paths.map((path) => path.toLowerCase());
  return [...childrenByName([tag])].flatMap(([name, all]) => {
    const path = prefix + name;
    if (known.includes(path.toLowerCase())) return [];
    if (known.some((own) => own.startsWith(`${path.toLowerCase()}/`)))
      return unlisted(all[0] as Tag, paths, `${path}/`);
    return settingsOf({ properties: { [path]: { ...shapeOf([tag], name, all), title: path } } });
  });
}
