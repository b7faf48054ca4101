import type { Api } from "../api/client";
import type { Tone } from "../shared/Status";

export type Point = Api["Point"];
export type Drawing = Omit<Api["Drawing"], "notes"> & {
  notes: (Api["DrawnNote"] & { width?: number })[];
};

/** What a check or a run says of one node. */
export type Mark = {
  tone?: Tone;
  /** What the tone means, such as "failed". */
  state?: string;
  caption?: string;
  rate?: string;
  isSlowest?: boolean;
};

export type Marks = Map<string, Mark>;

/** Things on a canvas have ids that say what they are. */
export const nodeId = (name: string): string => `node:${name}`;
export const hopId = (index: number): string => `hop:${index}`;
export const noteId = (index: number): string => `note:${index}`;

function keysOf(ids: string[], kind: string): string[] {
  return ids.filter((id) => id.startsWith(`${kind}:`)).map((id) => id.slice(kind.length + 1));
}

export const nodesIn = (ids: string[]): string[] => keysOf(ids, "node");
export const hopsIn = (ids: string[]): number[] => keysOf(ids, "hop").map(Number);
export const notesIn = (ids: string[]): number[] => keysOf(ids, "note").map(Number);

/** A folder that a SQL project reads is named by its format and its whole path. */
export function shortName(name: string): string {
  const path = /^\w+\.`(.*)`$/.exec(name)?.[1];
  return path ? path.split("/").slice(-2).join("/") : name;
}
