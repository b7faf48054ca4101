import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { answer, api, type Api, call, Faulty } from "../../api/client";
import { queries } from "../../api/queries";
import { actionStates, type Progress } from "../../graph/marks";
import { type Draft, draftOf, isUnsaved, noteSaved } from "../drafts";
import { PROJECT, useStamps } from "../queries";
import { useRun } from "./useRun";

const TYPING_MILLISECONDS = 250;
/** They may hold secrets, so the browser does not store them. */
const setups = new Map<string, Api["Setup"]>();

/** A file's content, less where things are drawn. */
const meaningOf = (content: Api["Content"]): string =>
  JSON.stringify(content, (_, value: { name?: string } | null) =>
    ["xloc", "yloc", "notepads"].includes(value?.name ?? "") ? 0 : value,
  );

function useSave(path: string) {
  return useMutation({
    mutationKey: ["save", path],
    scope: { id: path },
    async mutationFn() {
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

export type Work = ReturnType<typeof useWork>;

/** All that the editors share: checking while typing, saving and running. */
export function useWork(path: string, draft: Draft) {
  const isHop = /\.h(pl|wf)$/i.test(path);
  const [setup, setSetup] = useState(setups.get(path) ?? {});
  const [content] = useDebouncedValue(draft.content, TYPING_MILLISECONDS);
  const meaning = useMemo(() => meaningOf(content), [content]);
  const subject: Api["Draft"] = {
    path,
    setup,
    content: content === draft.saved ? undefined : content,
  };
  const key = [path, setup, useStamps(), meaning];
  const analysis = useQuery({
    queryKey: ["analysis", ...key],
    queryFn: ({ signal }) => answer(api.POST("/v1/project/analysis", { body: subject, signal })),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  const run = useRun((isHop ? path : analysis.data?.home) ?? path);
  const { data, error } = analysis;
  const problems = useMemo(() => {
    const checked = error instanceof Faulty ? [error.problem] : (data?.problems ?? []);
    const all = [...run.problems, ...checked].map(
      (own) => [JSON.stringify([own.nodes, own.message]), own] as const,
    );
    return [...new Map(all).values()];
  }, [data, error, run.problems]);
  const { state, samples, outcomes, lines } = run;
  const progress = useMemo(
    (): Progress | undefined =>
      state && {
        isLive: state === "running",
        samples,
        states: isHop ? actionStates(data?.drawing.name ?? "", lines) : outcomes,
      },
    [state, samples, outcomes, lines, isHop, data?.drawing.name],
  );
  return {
    path,
    draft,
    isHop,
    subject,
    key,
    analysis,
    problems,
    run,
    progress,
    setup,
    isSettled: content === draft.content,
    save: useSave(path),
    changeSetup(next: Api["Setup"]) {
      setups.set(path, next);
      setSetup(next);
    },
  };
}
