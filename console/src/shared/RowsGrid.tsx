import { NativeSelect } from "@mantine/core";
import { IconTableOff } from "@tabler/icons-react";
import { useMemo } from "react";

import type { Api } from "../api/client";
import { type Column, LongTable } from "./DataTable";
import { count, counted } from "./format";
import { Empty } from "./states";

type Sampled = Api["SampledColumn"];

const lengthOf = (rows: Api["Rows"]): number => rows.columns[0]?.cells.length ?? 0;

/** How many rows there are, of at most `limit` that were asked for. */
export const extentOf = (rows: Api["Rows"], limit: number): string =>
  `${lengthOf(rows) === limit ? "the first " : ""}${counted(lengthOf(rows), "row")}`;

export function Value({ text }: { text: string | null | undefined }) {
  if (text === null || text === undefined) return <span className="null">null</span>;
  return (
    <span className="value" title={text.length > 16 ? text : undefined}>
      {text.replace(/\r?\n/g, "↵")}
    </span>
  );
}

function Profile({ column }: { column: Sampled }) {
  const { name, type, bars, nulls, distinct, range } = column;
  const most = Math.max(...bars.map((bar) => bar.count));
  const summary = range
    ? `From ${range[0]} to ${range[1]}`
    : `Most frequent: ${bars[0]?.label ?? "nothing"}`;
  return (
    <div className="profile">
      <div>
        <b title={name}>{name}</b>
        <span className="type" title={type}>
          {type}
        </span>
      </div>
      <div className="histogram" role="img" aria-label={summary} data-ordered={Boolean(range)}>
        {bars.map((bar, index) => (
          <span
            key={index}
            title={bar.count ? `${bar.label}: ${counted(bar.count, "row")}` : undefined}
          >
            <i style={{ height: bar.count ? `${Math.max(8, (100 * bar.count) / most)}%` : 0 }} />
          </span>
        ))}
      </div>
      <div className="muted">
        <span>{count(distinct)} distinct</span>
        <span data-tone={nulls ? "wary" : undefined}>{counted(nulls, "null")}</span>
      </div>
    </div>
  );
}

function widthOf({ name, type, cells }: Sampled): number {
  const longest = Math.max(
    name.length + type.length,
    ...cells.slice(0, 100).map((cell) => cell?.length ?? 0),
  );
  return Math.min(360, Math.max(150, longest * 7.6 + 34));
}

export function RowsGrid({ rows }: { rows: Api["Rows"] }) {
  const indices = useMemo(() => [...Array(lengthOf(rows)).keys()], [rows]);
  const columns = useMemo(
    (): Column<number>[] => [
      {
        name: "#",
        width: 56,
        isNumeric: true,
        cell: (row) => <span className="muted">{row + 1}</span>,
      },
      ...rows.columns.map((column) => ({
        name: column.name,
        head: <Profile column={column} />,
        width: widthOf(column),
        isNumeric: column.isNumeric,
        cell: (row: number) => <Value text={column.cells[row]} />,
      })),
    ],
    [rows],
  );
  if (indices.length === 0) {
    const fields = rows.columns.map((column) => column.name).join(", ");
    return (
      <Empty icon={IconTableOff} title="No rows">
        {fields ? `Its fields are ${fields}.` : "It has no fields."}
      </Empty>
    );
  }
  return (
    <LongTable label="Rows" className="grid" columns={columns} rows={indices} rowHeight={26} />
  );
}

export function RowLimit({ value, onChange }: { value: number; onChange: (rows: number) => void }) {
  const data = [100, 1000, 10_000].map((rows) => ({
    value: String(rows),
    label: `First ${count(rows)}`,
  }));
  return (
    <NativeSelect
      aria-label="How many rows"
      data={data}
      value={value}
      onChange={(event) => onChange(Number(event.target.value))}
    />
  );
}
