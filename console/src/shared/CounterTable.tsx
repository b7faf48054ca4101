import { IconGauge } from "@tabler/icons-react";

import type { Api } from "../api/client";
import { type Column, DataTable } from "./DataTable";
import { count, duration } from "./format";
import { Empty } from "./states";

type Row = [string, Api["NodeCounters"]];

const COUNTERS = {
  Read: "read",
  Written: "written",
  Input: "input",
  Output: "output",
  Rejected: "rejected",
  Errors: "errors",
} as const;

/** The busiest come first. */
export function CounterTable({ sample }: { sample?: Api["Sample"] }) {
  const rows = Object.entries(sample?.nodes ?? {}).sort(
    ([, a], [, b]) => b.busySeconds - a.busySeconds,
  );
  const longest = rows[0]?.[1].busySeconds || 1;
  if (rows.length === 0)
    return (
      <Empty icon={IconGauge} title="No counters">
        No transform or flow has run.
      </Empty>
    );
  const columns: Column<Row>[] = [
    { name: "Node", cell: ([name]) => name },
    ...Object.entries(COUNTERS).map(([name, key]) => ({
      name,
      isNumeric: true,
      cell: ([, own]: Row) => (
        <span className={own[key] ? undefined : "muted"}>{count(own[key])}</span>
      ),
    })),
    { name: "Busy", isNumeric: true, cell: ([, own]) => duration(own.busySeconds) },
    {
      name: "Share",
      width: 140,
      cell: ([, own]) => (
        <div className="share" style={{ width: `${(100 * own.busySeconds) / longest}%` }} />
      ),
    },
  ];
  return <DataTable label="Counters" columns={columns} rows={rows} />;
}
