import { VisuallyHidden } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, type ReactNode, useEffect, useRef } from "react";

export type Column<T> = {
  name: string;
  cell: (row: T) => ReactNode;
  /** In place of the name. */
  head?: ReactNode;
  width?: CSSProperties["width"];
  isNumeric?: boolean;
};

type Props<T> = { label: string; columns: Column<T>[]; rows: T[] };

export const actionsColumn = <T,>(cell: (row: T) => ReactNode): Column<T> => ({
  name: "Actions",
  head: <VisuallyHidden>Actions</VisuallyHidden>,
  cell: (row) => <div className="row-actions">{cell(row)}</div>,
});

function Head<T>({ columns }: Pick<Props<T>, "columns">) {
  return (
    <thead>
      <tr>
        {columns.map(({ name, head, width, isNumeric }, index) => (
          <th key={index} scope="col" style={{ width }} data-numeric={isNumeric || undefined}>
            {head ?? name}
          </th>
        ))}
      </tr>
    </thead>
  );
}

const cellsOf = <T,>(columns: Column<T>[], row: T) =>
  columns.map(({ cell, isNumeric }, index) => (
    <td key={index} data-numeric={isNumeric || undefined}>
      {cell(row)}
    </td>
  ));

/** `keyOf` is needed where a row holds state. */
export function DataTable<T>({
  label,
  columns,
  rows,
  keyOf,
}: Props<T> & { keyOf?: (row: T) => string }) {
  return (
    <div className="scroller" tabIndex={0} role="group" aria-label={label}>
      <table className="table" aria-label={label}>
        <Head columns={columns} />
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>{cellsOf(columns, row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

type LongProps<T> = Props<T> & { rowHeight: number; className?: string; onNearEnd?: () => void };

/** Draws only the rows that are in sight. Each is one line, and the columns have fixed widths. */
export function LongTable<T>({
  label,
  columns,
  rows,
  rowHeight,
  className = "",
  onNearEnd,
}: LongProps<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  });
  const items = view.getVirtualItems();
  const isNearEnd = (items.at(-1)?.index ?? 0) > rows.length - 50;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, rows.length, onNearEnd]);
  return (
    <div className="scroller" ref={scroller} tabIndex={0} role="group" aria-label={label}>
      <table
        className={`table long ${className}`}
        aria-label={label}
        aria-rowcount={rows.length + 1}
      >
        <Head columns={columns} />
        <tbody>
          <tr aria-hidden style={{ height: items[0]?.start ?? 0 }} />
          {items.map(({ index }) => (
            <tr key={index} aria-rowindex={index + 2} style={{ height: rowHeight }}>
              {cellsOf(columns, rows[index] as T)}
            </tr>
          ))}
          <tr aria-hidden style={{ height: view.getTotalSize() - (items.at(-1)?.end ?? 0) }} />
        </tbody>
      </table>
    </div>
  );
}
