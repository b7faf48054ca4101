import { NativeSelect } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { Link } from "wouter";

import { api, type Api, call, type Page, type Paging } from "../api/client";
import { setParameters, useParameter } from "../shared/address";
import type { Column } from "../shared/DataTable";
import { capitalised } from "../shared/format";
import { Card } from "../shared/Page";
import { Empty } from "../shared/states";
import { Status, When } from "../shared/Status";
import { shortId } from "./Jobs";
import { PagedTable } from "./PagedTable";
import { jobLink, pathOf, usePaged } from "./queries";

type Version = Api["Version"];

export const decisionsOf = (version: Version, query: Paging) =>
  call(
    api.GET("/v1/pipelines/{pipeline}/versions/{version}/decisions", {
      params: { path: pathOf(version), query },
    }),
  );

export const operationsOf = (version: Version, query: Paging) =>
  call(
    api.GET("/v1/pipelines/{pipeline}/versions/{version}/operations", {
      params: { path: pathOf(version), query },
    }),
  );

export const DECISIONS: Column<Api["Decision"]>[] = [
  { name: "Decision", cell: ({ reason }) => <span title={reason}>{capitalised(reason)}</span> },
  {
    name: "Job",
    width: 110,
    cell: ({ jobId }) =>
      jobId && (
        <Link href={jobLink(jobId)}>
          <code>{shortId(jobId)}</code>
        </Link>
      ),
  },
  { name: "First", width: 130, cell: (own) => <When time={own.firstAt} /> },
  { name: "Last", width: 130, cell: (own) => <When time={own.at} /> },
];

export const OPERATIONS: Column<Api["Operation"]>[] = [
  { name: "Operation", width: 130, cell: (own) => capitalised(own.type) },
  { name: "State", width: 160, cell: (own) => <Status state={own.state} /> },
  { name: "Token", width: 160, cell: (own) => own.token },
  { name: "Sent", width: 130, cell: (own) => <When time={own.createdAt} /> },
  {
    name: "Message",
    cell: ({ message }) => (
      <span className="muted" title={message ?? undefined}>
        {message}
      </span>
    ),
  },
];

type Props<T> = {
  noun: string;
  versions?: Version[];
  current?: Version | null;
  columns: Column<T>[];
  read: (version: Version, query: Paging) => Promise<Page<T>>;
};

/** What has been recorded for one of a pipeline's versions. */
export function Journal<T>({ noun, versions = [], current, columns, read }: Props<T>) {
  const wanted = useParameter("version");
  const version = versions.find((own) => String(own.number) === wanted) ?? current;
  const entries = usePaged([noun, version?.id], async (query) =>
    version ? read(version, query) : { items: [] },
  );
  const choices = versions.map(({ number }) => ({
    value: String(number),
    label: `Version ${number}`,
  }));
  return (
    <Card grows>
      <div className="bar">
        <NativeSelect
          aria-label="Version"
          data={choices}
          value={version?.number ?? ""}
          onChange={(event) => setParameters({ version: event.target.value })}
        />
      </div>
      <PagedTable label={capitalised(noun)} columns={columns} list={entries}>
        <Empty icon={IconHistory} title={`No ${noun} yet`} />
      </PagedTable>
    </Card>
  );
}
