import { IconSchema } from "@tabler/icons-react";
import { useMemo } from "react";
import { Link } from "wouter";

import { api, type Api, call } from "../api/client";
import { useFeed } from "../api/useFeed";
import { Canvas } from "../graph/Canvas";
import { actionStates, marksOf } from "../graph/marks";
import { link } from "../shared/address";
import { CounterTable } from "../shared/CounterTable";
import { type Column, DataTable } from "../shared/DataTable";
import { count, dateTime, duration, words } from "../shared/format";
import { addLines, LogView } from "../shared/LogView";
import { Card, Facts, Page } from "../shared/Page";
import { Empty, Loaded } from "../shared/states";
import { Status } from "../shared/Status";
import { Chart } from "./Chart";
import { causeOf, lengthOf, reasonOf, shortId } from "./Jobs";
import { Operations } from "./Operations";
import { catalogLink, isLive, pipelineLink, useFixed, useLive } from "./queries";
import { seriesOf } from "./series";

const NO_LINES: Api["LogLine"][] = [];

export function JobPage({ id }: { id: string }) {
  const params = { path: { job: id } };
  const all = useLive(
    ["job", id],
    async () => {
      // In this order, the samples of a job that has ended are complete.
      const job = await call(api.GET("/v1/jobs/{job}", { params }));
      const path = { pipeline: job.pipeline, version: String(job.version) };
      const [samples, version] = await Promise.all([
        call(api.GET("/v1/jobs/{job}/samples", { params })),
        call(api.GET("/v1/pipelines/{pipeline}/versions/{version}", { params: { path } })),
      ]);
      return { job, samples, version };
    },
    ({ job }) => isLive(job),
  );
  return <Loaded query={all}>{(data) => <JobView {...data} />}</Loaded>;
}

type Props = { job: Api["Job"]; samples: Api["Sample"][]; version: Api["Version"] };

function JobView({ job, samples, version }: Props) {
  const { id, pipeline, metrics } = job;
  const reason = reasonOf(job);
  const lines = useFeed(`/v1/jobs/${id}/logs?follow=true`, NO_LINES, addLines);
  const totals = isLive(job) ? (samples.at(-1)?.totals ?? metrics) : metrics;
  const configuration = Object.entries(job.runtimeConfiguration);
  return (
    <Page
      title={`Job ${shortId(id)}`}
      status={<Status state={job.state} />}
      about={
        <>
          <Link href={pipelineLink(pipeline)}>{pipeline}</Link>, version {job.version} ·{" "}
          {causeOf(job)}
        </>
      }
      actions={isLive(job) && <Operations version={version} />}
    >
      {reason && (
        <div className="notice" data-tone={job.state === "failed" ? "bad" : "idle"}>
          {reason}
        </div>
      )}
      <Facts
        facts={{
          Created: dateTime(job.createdAt),
          Took: lengthOf(job),
          "Rows read": count(totals.rowsRead),
          "Rows written": count(totals.rowsWritten),
          "CPU time": duration(totals.cpuSeconds),
          Runner: version.settings.runner,
          ...(samples.at(-1)?.stream && { Batches: count(samples.at(-1)?.stream?.batches ?? 0) }),
        }}
      />
      <Card height={300}>
        <JobGraph job={job} samples={samples} lines={lines} />
      </Card>
      <div className="side-by-side">
        {seriesOf(job, samples).map((series) => (
          <Chart key={series.title} {...series} />
        ))}
      </div>
      <Card height={Math.min(420, Math.max(200, lines.length * 20 + 70))}>
        <LogView lines={lines} />
      </Card>
      <Card title="Catalog versions">
        <CatalogVersions job={job} version={version} />
      </Card>
      <Card title="Counters">
        <CounterTable sample={samples.at(-1)} />
      </Card>
      {configuration.length > 0 && (
        <Card title="Runtime configuration">
          <DataTable
            label="Runtime configuration"
            rows={configuration}
            columns={["Key", "Value"].map((name, index) => ({
              name,
              cell: (pair: string[]) => <code>{pair[index]}</code>,
            }))}
          />
        </Card>
      )}
    </Page>
  );
}

function JobGraph({ job, samples, lines }: Omit<Props, "version"> & { lines: Api["LogLine"][] }) {
  const isStarted = samples.length > 0;
  // A slow start may leave the first samples without a graph, so it is asked for again.
  const hasCounters = Object.keys(samples.at(-1)?.nodes ?? {}).length > 0;
  const graph = useFixed(
    ["graph", job.id, hasCounters, isLive(job)],
    () => call(api.GET("/v1/jobs/{job}/graph", { params: { path: { job: job.id } } })),
    isStarted,
  );
  const { data } = graph;
  const marks = useMemo(() => {
    // A reason starts with the node at fault, in quotes.
    const culprit = job.state === "failed" && /^'(.*?)'(:| >)/.exec(job.reason ?? "")?.[1];
    const problems = culprit ? [{ code: "failed", message: "", nodes: [culprit] }] : [];
    return (
      data &&
      marksOf(data, problems, {
        isLive: isLive(job),
        samples,
        states: actionStates(data.name, lines),
      })
    );
  }, [data, job, samples, lines]);
  if (isStarted && !graph.isError)
    return (
      <Loaded query={graph}>
        {(drawing) => <Canvas label="The job's graph" drawing={drawing} marks={marks} />}
      </Loaded>
    );
  return (
    <Empty icon={IconSchema} title="No graph">
      {isLive(job)
        ? "It shows once the job has read its project."
        : "The job ended before it had read its project."}
    </Empty>
  );
}

type Use = { role: string; catalog: string; number?: number | null; how: string };

const USES: Column<Use>[] = [
  { name: "Role", cell: (use) => use.role },
  {
    name: "Catalog",
    cell: (use) => (
      <Link href={link(catalogLink(use.catalog), { version: use.number })}>{use.catalog}</Link>
    ),
  },
  { name: "Version", cell: (use) => use.number ?? "–" },
  { name: "How", cell: (use) => <span className="muted">{use.how}</span> },
];

function CatalogVersions({ job, version: { settings } }: Omit<Props, "samples">) {
  const inputs = Object.entries(job.catalogVersions.inputCatalogs ?? {}).map(
    ([id, input]): Use => ({
      role: `Input ${id}`,
      catalog: settings.inputCatalogs?.[id] ?? id,
      number: input.version,
      how:
        words(input.processingType) +
        (typeof input.sinceVersion === "number" ? ` since ${input.sinceVersion}` : ""),
    }),
  );
  const indirect = job.dependencies
    .filter((own) => !own.direct)
    .map((own): Use => ({
      role: "Upstream",
      catalog: own.catalog,
      number: own.version,
      how: "An input was built from it",
    }));
  const base = job.catalogVersions.outputCatalog?.baseVersion;
  const how =
    typeof job.publishedVersion !== "number"
      ? "Nothing was published"
      : typeof base === "number"
        ? `Published on top of ${base}`
        : "Published";
  const output: Use = {
    role: "Output",
    catalog: settings.outputCatalog,
    number: job.publishedVersion,
    how,
  };
  return (
    <DataTable label="Catalog versions" columns={USES} rows={[...indirect, ...inputs, output]} />
  );
}
