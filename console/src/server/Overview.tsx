import { Button } from "@mantine/core";
import { IconRocket, IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "wouter";

import type { Api } from "../api/client";
import { useMay } from "../api/session";
import { setParameters, useParameter } from "../shared/address";
import { actionsColumn, type Column, DataTable } from "../shared/DataTable";
import { capitalised } from "../shared/format";
import { Card, Facts, Page } from "../shared/Page";
import { SearchInput } from "../shared/SearchInput";
import { Empty, Loaded } from "../shared/states";
import { Status, When } from "../shared/Status";
import { Deploy } from "./Deploy";
import { Operations } from "./Operations";
import { History, nextTickOf, whyOf, scheduleOf } from "./parts";
import { pipelineLink, usePipelines } from "./queries";

type Row = Api["PipelineStatus"];

const MOST_ROWS = 200;

const hasFailed = (row: Row): boolean => row.recentJobs[0]?.state === "failed";

const COLUMNS: Column<Row>[] = [
  {
    name: "Pipeline",
    cell: ({ name, currentVersion: own }) => (
      <div className="pipeline-name">
        <Link href={pipelineLink(name)}>
          <b>{name}</b>
        </Link>{" "}
        {own && <span className="muted">v{own.number}</span>}
      </div>
    ),
  },
  {
    name: "State",
    cell: ({ currentVersion: own }) => <Status state={own?.state ?? "no version"} />,
  },
  { name: "Schedule", cell: ({ currentVersion: own }) => own && scheduleOf(own) },
  { name: "Recent jobs", cell: (row) => <History jobs={row.recentJobs} /> },
  { name: "Last job", cell: (row) => <When time={row.recentJobs[0]?.createdAt} /> },
  { name: "Next tick", cell: ({ currentVersion: own }) => <When time={own && nextTickOf(own)} /> },
  {
    name: "Why",
    width: "20%",
    cell: ({ currentVersion: own }) =>
      own && <span className="muted">{capitalised(whyOf(own))}</span>,
  },
  actionsColumn(({ currentVersion: own }) => own && <Operations compact version={own} />),
];

export function Overview() {
  const pipelines = usePipelines();
  const search = useParameter("search") ?? "";
  const [isDeploying, setDeploying] = useState(false);
  const deploy = useMay("deployer") && (
    <Button leftSection={<IconRocket size={15} />} onClick={() => setDeploying(true)}>
      Deploy
    </Button>
  );
  return (
    <Page
      title="Pipelines"
      about="What is deployed, and why it is or is not running."
      actions={deploy}
    >
      <Loaded query={pipelines}>
        {(all) => {
          if (all.length === 0) {
            return (
              <Card grows>
                <Empty icon={IconRocket} title="Nothing is deployed yet">
                  Run penstock deploy in a project's folder, or deploy a ZIP of it here.
                </Empty>
              </Card>
            );
          }
          const inState = (state: Api["VersionState"]) =>
            all.filter((own) => own.currentVersion?.state === state).length;
          const failing = all.filter(hasFailed).length;
          const rows = all
            .filter((own) => own.name.toLowerCase().includes(search.toLowerCase()))
            .sort(
              (a, b) => Number(hasFailed(b)) - Number(hasFailed(a)) || a.name.localeCompare(b.name),
            );
          return (
            <>
              <Facts
                large
                facts={{
                  Running: inState("running"),
                  Scheduled: inState("scheduled"),
                  Paused: inState("paused"),
                  "Last job failed": <span data-tone={failing ? "bad" : undefined}>{failing}</span>,
                }}
              />
              <Card>
                <div className="bar">
                  <SearchInput
                    label="Find a pipeline"
                    value={search}
                    onSearch={(text) => setParameters({ search: text })}
                  />
                  {rows.length > MOST_ROWS && (
                    <span className="muted">
                      The first {MOST_ROWS} of {rows.length}, with those that failed on top
                    </span>
                  )}
                </div>
                {rows.length > 0 ? (
                  <DataTable
                    label="Pipelines"
                    columns={COLUMNS}
                    rows={rows.slice(0, MOST_ROWS)}
                    keyOf={(row) => row.id}
                  />
                ) : (
                  <Empty icon={IconSearch} title="No pipeline matches" />
                )}
              </Card>
            </>
          );
        }}
      </Loaded>
      {isDeploying && <Deploy onClose={() => setDeploying(false)} />}
    </Page>
  );
}
