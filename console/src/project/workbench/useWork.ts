import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { answer, api, type Api, Faulty } from "../../api/client";
import { actionStates, type Progress } from "../../graph/marks";
import type { Draft } from "../drafts";
import { useStamps } from "../queries";
import { useSave } from "../saving";
import { useRun } from "./useRun";

const TYPING_MILLISECONDS = 250;
/** They may hold secrets, so the browser does not store them. */
const setups = new Map<string, Api["Setup"]>();

/** A file's content, less where things are drawn. */
const meaningOf = (content: Api["Content"]): string =>
  JSON.stringify(content, (_, value: { name?: string } | null) =>
    ["xloc", "yloc", "notepads"].includes(value?.name ?? "") ? 0 : value,
  );

export type Work = ReturnType<typeof useWork>;

/** All that the editors share: checking while typing, saving and running. */
export function useWork(path: string, draft: Draft) {
  const isHop = /\.h(pl|wf)$/i.test(path);
  const isSpec = /\.ya?ml$/i.test(path);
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
  const { data, error } = analysis;
  // A SQL project runs as its spec, which stays known while an edit cannot be analysed.
  const [spec, setSpec] = useState<string>();
  if (!isHop && data?.home && data.home !== spec) setSpec(data.home);
  const run = useRun(spec ?? path);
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
    /** Unlike any other file, a spec is checked only as it is saved. */
    isSpec,
    subject,
    key,
    analysis,
    problems,
    run,
    progress,
    setup,
    canRun: isHop || spec !== undefined || !analysis.isPending,
    isSettled: content === draft.content,
    save: useSave(path),
    changeSetup(next: Api["Setup"]) {
      setups.set(path, next);
      setSetup(next);
    },
  };
}
