import type { ReactNode } from "react";

import { type Column, LongTable } from "../shared/DataTable";
import { Loaded } from "../shared/states";
import type { usePaged } from "./queries";

export const ROW_HEIGHT = 38;

type Props<T> = {
  label: string;
  columns: Column<T>[];
  list: ReturnType<typeof usePaged<T>>;
  /** What shows in place of no rows. */
  children: ReactNode;
};

export function PagedTable<T>({ label, columns, list, children }: Props<T>) {
  return (
    <Loaded query={list}>
      {(rows) =>
        rows.length > 0 ? (
          <LongTable
            label={label}
            columns={columns}
            rows={rows}
            rowHeight={ROW_HEIGHT}
            onNearEnd={list.more}
          />
        ) : (
          children
        )
      }
    </Loaded>
  );
}
