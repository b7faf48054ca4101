import { useSyncExternalStore } from "react";

import type { Api } from "../api/client";

type Content = Api["Content"];

/** A file as its editor holds it. It lasts while other views are open. */
export type Draft = {
  content: Content;
  /** What the file held at `revision`. */
  saved: Content;
  revision: string;
  past: Content[];
  future: Content[];
  /** Edits of one topic that follow each other quickly are undone as one. */
  last?: { topic: string; at: number };
};

const KEPT_STEPS = 200;
const STEP_MILLISECONDS = 1000;

const drafts = new Map<string, Draft>();
const listeners = new Set<() => void>();

export const isUnsaved = (draft?: Draft): boolean =>
  draft !== undefined && draft.content !== draft.saved;

export const unsavedPaths = (): string[] =>
  [...drafts.keys()].filter((path) => isUnsaved(drafts.get(path)));

addEventListener("beforeunload", (event) => {
  if (unsavedPaths().length > 0) event.preventDefault();
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function put(path: string, draft: Draft): void {
  drafts.set(path, draft);
  listeners.forEach((listener) => listener());
}

function change(path: string, next: (draft: Draft) => Partial<Draft> | undefined): void {
  const draft = drafts.get(path);
  const changes = draft && next(draft);
  if (draft && changes) put(path, { ...draft, last: undefined, ...changes });
}

export const draftOf = (path: string): Draft | undefined => drafts.get(path);
export const useDraft = (path: string) => useSyncExternalStore(subscribe, () => drafts.get(path));
export const useIsUnsaved = (path: string) =>
  useSyncExternalStore(subscribe, () => isUnsaved(drafts.get(path)));

/** Takes the file as it is on disk. Undo brings back what the editor held. */
export function adopt(path: string, { content, revision }: Api["Document"]): void {
  const known = drafts.get(path);
  put(path, {
    content,
    saved: content,
    revision,
    past: known ? [...known.past, known.content] : [],
    future: [],
  });
}

export function edit(path: string, next: (content: Content) => Content, topic?: string): void {
  change(path, (draft) => {
    const [content, at] = [next(draft.content), Date.now()];
    if (content === draft.content) return undefined;
    const continues =
      topic !== undefined && draft.last?.topic === topic && at - draft.last.at < STEP_MILLISECONDS;
    const past = continues ? draft.past : [...draft.past, draft.content].slice(-KEPT_STEPS);
    return { content, past, future: [], last: topic === undefined ? undefined : { topic, at } };
  });
}

export const undo = (path: string): void =>
  change(
    path,
    ({ content, past, future }) =>
      past[0] && { content: past.at(-1), past: past.slice(0, -1), future: [content, ...future] },
  );

export const redo = (path: string): void =>
  change(
    path,
    ({ content, past, future }) =>
      future[0] && { content: future[0], past: [...past, content], future: future.slice(1) },
  );

export const noteSaved = (path: string, saved: Content, revision: string): void =>
  change(path, () => ({ saved, revision }));
