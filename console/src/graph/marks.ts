import type { Api } from "../api/client";
import { compact, count, secondsBetween } from "../shared/format";
import { isWarning } from "../shared/ProblemList";
import { toneOf } from "../shared/Status";
import type { Drawing, Mark, Marks } from "./model";

/** What is known of a run or a job. */
export type Progress = {
  isLive: boolean;
  samples: Api["Sample"][];
  /** By action or dataset, such as "running" or "failed". */
  states: Map<string, string>;
};

/** A dataset answers for its flows. */
export function nodeOf(drawing: Drawing, subject: string | undefined): string | undefined {
  const named = drawing.nodes.find((node) => node.name === subject);
  return (
    named ?? drawing.nodes.find((node) => subject !== undefined && node.flows?.includes(subject))
  )?.name;
}

/** A workflow tells of its actions in its log. */
export function actionStates(workflow: string, lines: Api["LogLine"][]): Map<string, string> {
  const states = new Map<string, string>();
  const start = `${workflow} - `;
  for (const { text } of lines.filter((line) => line.text.startsWith(start))) {
    const found =
      /^(?:Starting action \[(.*)\]|Finished action \[(.*)\] \(result=\[(\w+)\]\))$/.exec(
        text.slice(start.length),
      );
    if (found?.[1]) states.set(found[1], "running");
    if (found?.[2]) states.set(found[2], found[3] === "true" ? "succeeded" : "failed");
  }
  return states;
}

function totalsOf(node: Api["DrawnNode"], sample: Api["Sample"] | undefined) {
  const names = node.position ? [node.name] : (node.flows ?? []);
  const all = names.flatMap((name) =>
    sample && Object.hasOwn(sample.nodes, name) ? (sample.nodes[name] ?? []) : [],
  );
  const sum = (of: (own: Api["NodeCounters"]) => number) =>
    all.reduce((total, own) => total + of(own), 0);
  if (all.length === 0) return undefined;
  return {
    rows: sum((own) => (node.position ? own.written : own.output)),
    handled: sum((own) => Math.max(own.read, own.written, own.input, own.output)),
    busy: sum((own) => own.busySeconds),
    errors: sum((own) => own.errors),
  };
}

function counterMarks(drawing: Drawing, { isLive, samples }: Progress): Marks {
  const [before, last] = [samples.at(-2), samples.at(-1)];
  const seconds = before && last && isLive ? secondsBetween(before.at, last.at) : 0;
  const marks: Marks = new Map();
  let slowest: { mark?: Mark; busy: number } = { busy: 0 };
  for (const node of drawing.nodes) {
    const now = totalsOf(node, last);
    if (!now) continue;
    const gained = now.handled - (totalsOf(node, before)?.handled ?? 0);
    const mark: Mark = {
      caption: `${now.rows < 1e5 ? count(now.rows) : compact(now.rows)} ${now.rows === 1 ? "row" : "rows"}`,
    };
    if (seconds > 0 && gained > 0) mark.rate = `${compact(gained / seconds)}/s`;
    if (now.errors > 0) Object.assign(mark, { tone: "bad", state: "failed" });
    if (now.busy > slowest.busy) slowest = { mark, busy: now.busy };
    marks.set(node.name, mark);
  }
  const hasFailed = [...marks.values()].some((mark) => mark.tone === "bad");
  if (slowest.mark && marks.size > 1 && !hasFailed) slowest.mark.isSlowest = true;
  return marks;
}

export function marksOf(drawing: Drawing, problems: Api["Problem"][], progress?: Progress): Marks {
  // A workflow's counters are those of the transforms that it calls.
  const isWorkflow = drawing.nodes.some((node) => node.kind === "SPECIAL");
  const marks: Marks =
    progress && !isWorkflow ? counterMarks(drawing, progress) : new Map<string, Mark>();
  const add = (name: string | undefined, mark: Mark) =>
    name !== undefined && marks.set(name, { ...marks.get(name), ...mark });
  for (const [name, known] of progress?.states ?? []) {
    const state = known === "running" && !progress?.isLive ? "stopped" : known;
    add(name, { tone: toneOf(state), state, caption: marks.get(name)?.caption ?? state });
  }
  for (const problem of problems) {
    const name = nodeOf(drawing, problem.nodes[0]);
    if (!isWarning(problem)) add(name, { tone: "bad", state: "has an error" });
    else if (marks.get(name ?? "")?.tone !== "bad")
      add(name, { tone: "wary", state: "has a warning" });
  }
  return marks;
}
