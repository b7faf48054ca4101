import { useMemo } from "react";

import { titleOf } from "../../graph/appearance";
import { type Schema, type Setting, settingsOf } from "../form/settings";
import { usePlugins } from "../queries";

export type Plugin = { id: string; title: string; summary: string; settings: Setting[] };

/** By each of their ids, in lower case. */
export type Plugins = Map<string, Plugin>;

export function usePluginsOf(isWorkflow: boolean): Plugins | undefined {
  const all = usePlugins().data?.[isWorkflow ? "actions" : "transforms"];
  return useMemo(
    () =>
      all &&
      new Map(
        all.flatMap(({ ids, ...own }) => {
          const [id, schema] = [ids[0] ?? "", own.schema as Schema];
          const summary =
            (schema.description ?? "")
              .split("\n\n")[0]
              ?.replace(/\s+/g, " ")
              .replace(/`|\[|\]\(.*?\)/g, "") ?? "";
          const plugin = { id, title: titleOf(id), summary, settings: settingsOf(schema) };
          return ids.map((one) => [one.toLowerCase(), plugin] as const);
        }),
      ),
    [all],
  );
}

const DELIMITED = { separator: ",", enclosure: '"', header: "Y", encoding: "UTF-8" };
const SPILLING = { directory: "${java.io.tmpdir}" };
const CALLING = { wait_until_finished: "Y" };

/** What a new node starts with, beyond its defaults. Hop needs some that penstock does not read. */
export const STARTERS: Record<string, Record<string, string>> = {
  CSVInput: { ...DELIMITED, buffer_size: "50000" },
  TextFileInput2: {
    ...DELIMITED,
    file_type: "CSV",
    nr_headerlines: "1",
    format: "mixed",
    noempty: "Y",
    compression: "None",
  },
  TextFileOutput: {
    ...DELIMITED,
    format: "UNIX",
    compression: "None",
    create_parent_folder: "Y",
    "file/extension": "csv",
  },
  ExcelInput: { header: "Y", noempty: "Y", spreadsheet_type: "POI" },
  SortRows: { ...SPILLING, sort_size: "1000000" },
  GroupBy: SPILLING,
  JoinRows: { ...SPILLING, cache_size: "500" },
  RowGenerator: { limit: "10" },
  FilterRows: {
    "compare/condition/function": "=",
    "compare/condition/value/name": "constant",
    "compare/condition/value/type": "String",
  },
  PIPELINE: CALLING,
  WORKFLOW: CALLING,
};
