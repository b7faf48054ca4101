import { NativeSelect } from "@mantine/core";
import { IconListDetails } from "@tabler/icons-react";
import { Link } from "wouter";

import { api, type Api, call } from "../api/client";
import { setParameters, useParameter } from "../shared/address";
import type { Column } from "../shared/DataTable";
import { capitalised, count, counted, dateTime, duration, secondsBetween } from "../shared/format";
import { Card, Page } from "../shared/Page";
import { Empty } from "../shared/states";
import { Status, When } from "../shared/Status";
import { PagedTable } from "./PagedTable";
import { jobLink, pipelineLink, usePaged, usePipelines } from "./queries";

type Job = Api["Job"];

const STATES: Api["JobState"][] = ["starting", "running", "completed", "failed", "canceled"];

export const shortId = (id: string): string => id.slice(0, 8);
export const lengthOf = (job: Job): string | undefined =>
  job.startedAt ? duration(secondsBetween(job.startedAt, job.endedAt)) : undefined;

/** A cause holds ids, which say nothing to a reader. */
export function causeOf({ cause, attempt }: Job): string {
  const [, kind, detail = ""] = /^(\w*) ?(.*)$/.exec(cause) ?? [];
  const inputs = /\[(.+)\]/.exec(detail)?.[1];
  const causes = {
    operation: "Started by an operation",
    change: inputs ? `New inputs: ${inputs}` : "Its schedule began",
  };
  const text =
    kind === "tick" && /^[\d-]{10}T[\d:]{8}Z$/.test(detail)
      ? `The tick of ${dateTime(detail)}`
      : kind === "operation" || kind === "change"
        ? causes[kind]
        : cause;
  return attempt > 0 ? `${text}, restart ${attempt}` : text;
}

/** Files are named as the project has them, and not by the job's own folder. */
export function reasonOf({ id, state, reason }: Job): string | undefined {
  if (state === "canceled" && reason && !reason.includes(" "))
    return `Stopped by the operation ${reason}`;
  return reason?.replace(new RegExp(`/\\S*/jobs/${id}/project/`, "g"), "");
}

const PIPELINE: Column<Job> = {
  name: "Pipeline",
  width: "17%",
  cell: (job) => (
    <>
      <Link href={pipelineLink(job.pipeline)}>{job.pipeline}</Link>{" "}
      <span className="muted">v{job.version}</span>
    </>
  ),
};
const VERSION: Column<Job> = { name: "Version", width: 80, cell: (job) => job.version };

const columnsWith = (source: Column<Job>): Column<Job>[] => [
  {
    name: "Job",
    width: 100,
    cell: ({ id }) => (
      <Link href={jobLink(id)}>
        <code>{shortId(id)}</code>
      </Link>
    ),
  },
  { name: "State", width: 130, cell: ({ state }) => <Status state={state} /> },
  source,
  { name: "Created", width: 120, cell: (job) => <When time={job.createdAt} /> },
  { name: "Took", width: 110, isNumeric: true, cell: lengthOf },
  {
    name: "Rows written",
    width: 120,
    isNumeric: true,
    cell: (job) => count(job.metrics.rowsWritten),
  },
  {
    name: "Cause or reason",
    cell: (job) => (
      <span className="muted" title={reasonOf(job)}>
        {reasonOf(job) ?? causeOf(job)}
      </span>
    ),
  },
];

export function JobList({ pipeline, children }: { pipeline?: string; children?: React.ReactNode }) {
  const wanted = useParameter("state");
  const state = STATES.find((own) => own === wanted);
  const jobs = usePaged(["jobs", pipeline, state], (paging) =>
    call(api.GET("/v1/jobs", { params: { query: { ...paging, pipeline, state } } })),
  );
  const states = [
    { value: "", label: "Any state" },
    ...STATES.map((value) => ({ value, label: capitalised(value) })),
  ];
  return (
    <Card grows>
      <div className="bar">
        {children}
        <NativeSelect
          aria-label="State"
          data={states}
          value={state ?? ""}
          onChange={(event) => setParameters({ state: event.target.value })}
        />
        <span className="muted">
          {jobs.data && `${jobs.hasMore ? "The newest " : ""}${counted(jobs.data.length, "job")}`}
        </span>
      </div>
      <PagedTable label="Jobs" columns={columnsWith(pipeline ? VERSION : PIPELINE)} list={jobs}>
        <Empty icon={IconListDetails} title="No jobs">
          {state ? `None is ${state}.` : "One starts when an active version's schedule says so."}
        </Empty>
      </PagedTable>
    </Card>
  );
}

export function JobsPage() {
  const pipeline = useParameter("pipeline");
  const names =
    usePipelines()
      .data?.map((own) => own.name)
      .sort() ?? [];
  return (
    <Page title="Jobs" about="Every run of every pipeline, newest first.">
      <JobList pipeline={pipeline}>
        <NativeSelect
          aria-label="Pipeline"
          data={[{ value: "", label: "Any pipeline" }, ...names]}
          value={pipeline ?? ""}
          onChange={(event) => setParameters({ pipeline: event.target.value })}
        />
      </JobList>
    </Page>
  );
}
