/** Writes Hop's XML for the tests' projects. */

type Tags = Record<string, string | number>;

export const tags = (all: Tags): string =>
  Object.entries(all)
    .map(([name, text]) => `<${name}>${text}</${name}>`)
    .join("\n");
export const each = (name: string, all: Tags[]): string =>
  all.map((own) => tags({ [name]: tags(own) })).join("\n");

export const step = (
  name: string,
  type: string,
  [xloc, yloc]: [number, number],
  settings: Tags = {},
): Tags => ({ name, type, ...settings, xloc, yloc, GUI: tags({ xloc, yloc }) });

export const hop = (from: string, to: string, more: Tags = {}): Tags => ({
  from,
  to,
  enabled: "Y",
  ...more,
});

export const pipeline = (steps: Tags[], hops: Tags[], more: Tags = {}): string =>
  `<pipeline>\n${tags({ order: each("hop", hops), ...more })}\n${each("transform", steps)}\n</pipeline>\n`;

export const workflow = (steps: Tags[], hops: Tags[]): string =>
  tags({ workflow: tags({ actions: each("action", steps), hops: each("hop", hops) }) });
