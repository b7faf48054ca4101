import { useMutation } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { queries } from "../api/queries";
import { draftOf, isUnsaved, noteSaved } from "./drafts";
import { PROJECT } from "./queries";

export const createFile = (path: string) => call(api.POST("/v1/project/file", { body: { path } }));

/** With `isGone`, the file is first created again. */
export function useSave(path: string, isGone = false) {
  return useMutation({
    mutationKey: ["save", path],
    scope: { id: path },
    async mutationFn() {
      if (isGone) {
        const blank = await createFile(path);
        noteSaved(path, blank.content, blank.revision);
      }
      const draft = draftOf(path);
      if (!draft || !isUnsaved(draft)) return;
      const { content, revision } = draft;
      const saved = await call(api.PUT("/v1/project/file", { body: { path, content, revision } }));
      noteSaved(path, content, saved.revision);
    },
    onSettled: () => void queries.invalidateQueries({ queryKey: PROJECT }),
    onError: () => void queries.invalidateQueries({ queryKey: ["file", path] }),
    meta: { failure: "It was not saved" },
  });
}
