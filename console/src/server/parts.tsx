import { IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import type { Api } from "../api/client";
import { Dialog } from "../shared/Dialog";
import { dateTime, duration, secondsBetween } from "../shared/format";
import { IconButton } from "../shared/IconButton";
import { toneOf } from "../shared/Status";
import { jobLink, refresh } from "./queries";

export function scheduleOf(version: Api["Version"]): ReactNode {
  const { type = "now", cron, timezone } = version.settings.schedulerConfiguration ?? {};
  if (type === "cron")
    return (
      <>
        <code className="cron">{cron}</code> <span className="muted">{timezone}</span>
      </>
    );
  return { now: "Run now", "on-change": "On change", stream: "Stream" }[type];
}

/** When the scheduler next acts. */
export const nextTickOf = ({ state, progress }: Api["Version"]) =>
  state === "paused"
    ? undefined
    : (progress.plannedRun?.at ?? progress.nextTick ?? progress.nextPoll);

/** Why no job is running, or else why the last one started. */
export function whyOf({ state, progress, settings }: Api["Version"]): string {
  if (state === "ready") return "Not active";
  if (state === "paused") return "Paused until it is resumed";
  const reason = progress.latestDecision?.reason ?? "";
  if (state === "running" || (reason && !reason.startsWith("job started"))) return reason;
  if (progress.plannedRun)
    return progress.plannedRun.attempt
      ? `waiting to restart, attempt ${progress.plannedRun.attempt}`
      : "waiting to start";
  return settings.schedulerConfiguration?.type === "cron"
    ? "waiting for its next tick"
    : "waiting for its inputs to change";
}

/** The newest is on the right, and a longer job is a taller bar. */
export function History({ jobs }: { jobs: Api["JobSummary"][] }) {
  const seconds = jobs.map((job) => secondsBetween(job.createdAt, job.endedAt));
  if (jobs.length === 0) return <span className="muted">None yet</span>;
  return (
    <div className="history">
      {jobs.map(({ id, state, createdAt }, index) => {
        const own = seconds[index] ?? 0;
        const label = `${state}, ${dateTime(createdAt)}, ${duration(own)}`;
        return (
          <Link
            key={id}
            href={jobLink(id)}
            aria-label={label}
            title={label}
            data-tone={toneOf(state)}
            tabIndex={index > 0 ? -1 : undefined}
          >
            <i style={{ height: `${35 + (65 * own) / (Math.max(...seconds) || 1)}%` }} />
          </Link>
        );
      })}
    </div>
  );
}

type RemovalProps = {
  verb?: string;
  what: string;
  children: string;
  remove: () => Promise<unknown>;
};

/** A button that asks before it deletes. */
export function Removal({ verb = "Delete", what, children, remove }: RemovalProps) {
  const [asks, setAsks] = useState(false);
  return (
    <>
      <IconButton label={`${verb} ${what}`} icon={IconTrash} onClick={() => setAsks(true)} />
      {asks && (
        <Dialog
          title={`${verb} ${what}?`}
          verb={verb}
          isDangerous
          onSubmit={() => remove().then(() => void refresh())}
          onClose={() => setAsks(false)}
        >
          {children}
        </Dialog>
      )}
    </>
  );
}
