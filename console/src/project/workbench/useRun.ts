import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../../api/client";
import { useFeed } from "../../api/useFeed";
import { addLines } from "../../shared/LogView";

type Report = {
  lines: Api["LogLine"][];
  /** The last two, for rates. */
  samples: Api["Sample"][];
  problems: Api["Problem"][];
  outcomes: Map<string, string>;
  ended?: { state: Api["JobState"]; seconds: number };
};

const NOTHING: Report = { lines: [], samples: [], problems: [], outcomes: new Map() };
const KEPT_PROBLEMS = 200;

function fold(report: Report, events: Api["RunEvent"][]): Report {
  const all = <T extends Api["RunEvent"]["type"]>(type: T) =>
    events.filter((event): event is Extract<Api["RunEvent"], { type: T }> => event.type === type);
  return {
    lines: addLines(report.lines, all("log")),
    samples: [...report.samples, ...all("sample").map((own) => own.sample)].slice(-2),
    problems: [...report.problems, ...all("problem").map((own) => own.problem)].slice(
      -KEPT_PROBLEMS,
    ),
    outcomes: new Map([
      ...report.outcomes,
      ...all("dataset").map((own) => [own.name, own.outcome] as const),
    ]),
    ended: all("ended")[0] ?? report.ended,
  };
}

/** The newest run of a file, which goes on while the page is closed. */
export function useRun(path: string) {
  const runs = useQuery({ queryKey: ["runs"], queryFn: () => call(api.GET("/v1/project/runs")) });
  const [cleared, setCleared] = useState<string>();
  const newest = runs.data?.find((own) => own.path === path && own.id !== cleared);
  const report = useFeed(newest && `/v1/project/runs/${newest.id}/events`, NOTHING, fold);
  const start = useMutation({
    mutationFn: (setup: Api["Setup"]) =>
      call(api.POST("/v1/project/runs", { body: { path, setup } })),
    onSettled: () => runs.refetch(),
    meta: { failure: "It could not start" },
  });
  const stop = useMutation({
    mutationFn: () =>
      call(api.DELETE("/v1/project/runs/{run}", { params: { path: { run: newest?.id ?? "" } } })),
    meta: { failure: "It could not be stopped" },
  });
  return {
    ...report,
    state: report.ended?.state ?? newest?.state,
    start,
    stop,
    clear: () => setCleared(newest?.id),
  };
}
