import { createContext } from "react";

import type { Meaning } from "./meanings";
import type { Setting } from "./settings";
import type { Tag } from "./tags";

/** Edits of one topic, such as typing into one input, are undone together. */
export type Change = (edit: (tag: Tag) => Tag, topic?: string) => void;

export type FieldSource = { description: string; fill: (items: Tag[]) => Promise<Tag[]> };

/** What the node around a form offers to its inputs. */
export type Surroundings = {
  suggestions: (meaning: Meaning) => string[];
  /** Where "Get fields" would find the items of a list. */
  fieldSource: (list: Setting) => FieldSource | undefined;
};

export const SurroundingsContext = createContext<Surroundings>({
  suggestions: () => [],
  fieldSource: () => undefined,
});
