import { useForceUpdate, useInterval } from "@mantine/hooks";

import { capitalised, dateTime, fromNow } from "./format";

export type Tone = "good" | "bad" | "busy" | "wary" | "idle";

const TONES: Record<Exclude<Tone, "idle">, string[]> = {
  good: ["completed", "succeeded", "scheduled", "passed", "updated", "recomputed", "published"],
  bad: ["failed", "expired"],
  busy: ["running", "starting", "accepted", "being_processed"],
  wary: ["paused", "skipped"],
};

export const toneOf = (state: string): Tone =>
  (Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] as Tone | undefined) ??
  "idle";

export function Status({
  state,
  tone,
  children,
}: {
  state?: string;
  tone?: Tone;
  children?: string;
}) {
  return (
    <span className="status" data-tone={tone ?? toneOf(state ?? "")}>
      {children ?? capitalised(state ?? "").replace("_", " ")}
    </span>
  );
}

export function When({ time }: { time?: string | null }) {
  useInterval(useForceUpdate(), 5000, { autoInvoke: true });
  return time ? (
    <time dateTime={time} title={dateTime(time)}>
      {fromNow(time)}
    </time>
  ) : (
    <span className="muted">–</span>
  );
}
