import { IconFileTypeSql, IconRoute, IconSchema, IconSitemap } from "@tabler/icons-react";

import type { Api } from "../api/client";
import { counted } from "../shared/format";
import { isWarning } from "../shared/ProblemList";
import { Status, type Tone } from "../shared/Status";

export const FILE_KINDS = {
  pipeline: { icon: IconRoute, noun: "Pipeline" },
  workflow: { icon: IconSitemap, noun: "Workflow" },
  sql: { icon: IconFileTypeSql, noun: "SQL file" },
  spec: { icon: IconSchema, noun: "SQL project" },
};

/** The result of `check` in a few words. */
export function verdictOf(problems: Api["Problem"][]): { tone: Tone; text: string } {
  const errors = problems.filter((problem) => !isWarning(problem)).length;
  if (errors > 0) return { tone: "bad", text: counted(errors, "error") };
  return problems.length > 0
    ? { tone: "wary", text: counted(problems.length, "warning") }
    : { tone: "good", text: "Can run" };
}

export function CheckStatus({ problems }: { problems: Api["Problem"][] }) {
  const { tone, text } = verdictOf(problems);
  return <Status tone={tone}>{text}</Status>;
}
