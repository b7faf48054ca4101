import { Group, Loader, Tabs } from "@mantine/core";
import {
  IconCircleCheck,
  IconClick,
  IconPlayerPlay,
  IconRefresh,
  IconX,
} from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { answer, api, type Api } from "../../api/client";
import { setParameters, useParameter } from "../../shared/address";
import { CounterTable } from "../../shared/CounterTable";
import { duration } from "../../shared/format";
import { IconButton } from "../../shared/IconButton";
import { LogView } from "../../shared/LogView";
import { ProblemList } from "../../shared/ProblemList";
import { extentOf, RowLimit, RowsGrid } from "../../shared/RowsGrid";
import { Empty, Loaded } from "../../shared/states";
import { Status } from "../../shared/Status";
import { verdictOf } from "../files";
import { useChecks } from "../queries";
import { NoTests, PipelineTests } from "../Tests";
import type { Work } from "./useWork";

type Props = { work: Work; node?: string; onOpenProblem: (problem: Api["Problem"]) => void };

const NOT_RUN = (
  <Empty icon={IconPlayerPlay} title="It has not run yet">
    Run it, or press Ctrl+Enter.
  </Empty>
);

export function Panels({ work, node, onOpenProblem }: Props) {
  const { path, problems, run, analysis } = work;
  const [hasRows, hasTests] = [!/\.hwf$/i.test(path), /\.hpl$/i.test(path)];
  const panel = useParameter("panel") ?? (hasRows ? "rows" : "problems");
  const tests = useChecks().data?.[path]?.tests ?? [];
  const tally = problems.length > 0 && (
    <span className="tally" data-tone={verdictOf(problems).tone}>
      {problems.length}
    </span>
  );
  return (
    <Tabs
      className="pane"
      pos="relative"
      value={panel}
      onChange={(own) => setParameters({ panel: own })}
    >
      <Tabs.List aria-label="Panels">
        {hasRows && <Tabs.Tab value="rows">Rows</Tabs.Tab>}
        <Tabs.Tab value="problems" rightSection={tally}>
          Problems
        </Tabs.Tab>
        <Tabs.Tab value="counters">Counters</Tabs.Tab>
        <Tabs.Tab value="log">Log</Tabs.Tab>
        {hasTests && <Tabs.Tab value="tests">Tests</Tabs.Tab>}
      </Tabs.List>
      <Group pos="absolute" top={3} right={6} gap={6} h={28} role="status" aria-label="Run">
        {run.state && <Status state={run.state} />}
        {run.ended && <span className="muted counter">{duration(run.ended.seconds)}</span>}
        {run.ended && <IconButton label="Clear the run" icon={IconX} onClick={run.clear} />}
      </Group>
      <Tabs.Panel value="rows">
        {node ? (
          <Preview key={node} work={work} node={node} />
        ) : (
          <Empty icon={IconClick} title={`Select a ${work.isHop ? "transform" : "dataset"}`}>
            Its rows show here, and nothing is written.
          </Empty>
        )}
      </Tabs.Panel>
      <Tabs.Panel value="problems" tabIndex={0}>
        {problems.length > 0 ? (
          <ProblemList problems={problems} onOpen={onOpenProblem} />
        ) : (
          <Loaded query={analysis}>
            {() => (
              <Empty icon={IconCircleCheck} title="No problems">
                It is checked {work.isSpec ? "when it is saved" : "as you edit"}.
              </Empty>
            )}
          </Loaded>
        )}
      </Tabs.Panel>
      <Tabs.Panel value="counters">
        {run.state ? <CounterTable sample={run.samples.at(-1)} /> : NOT_RUN}
      </Tabs.Panel>
      <Tabs.Panel value="log">{run.state ? <LogView lines={run.lines} /> : NOT_RUN}</Tabs.Panel>
      <Tabs.Panel value="tests">
        {tests.length > 0 ? (
          <PipelineTests
            path={path}
            names={tests}
            setup={work.setup}
            prepare={work.save.mutateAsync}
          />
        ) : (
          <NoTests />
        )}
      </Tabs.Panel>
    </Tabs>
  );
}

function Preview({ work, node }: { work: Work; node: string }) {
  const [rows, setRows] = useState(1000);
  const preview = useQuery({
    queryKey: ["preview", node, rows, ...work.key],
    queryFn: ({ signal }) =>
      answer(
        api.POST("/v1/project/preview", { body: { draft: work.subject, node, rows }, signal }),
      ),
    // A node that has just been added is not in the subject yet.
    enabled: work.isSettled,
    placeholderData: (earlier) => earlier,
    refetchOnWindowFocus: false,
    gcTime: 10_000,
  });
  return (
    <>
      <div className="bar">
        <b className="clipped">{node}</b>
        <span className="muted grows">{preview.data && extentOf(preview.data, rows)}</span>
        {preview.isFetching && <Loader size={14} aria-label="Reading" role="img" />}
        <RowLimit value={rows} onChange={setRows} />
        <IconButton
          label="Read the rows again"
          icon={IconRefresh}
          onClick={() => void preview.refetch()}
        />
      </div>
      <Loaded query={preview}>{(data) => <RowsGrid rows={data} />}</Loaded>
    </>
  );
}
