import type { Api } from "../api/client";
import { compact, duration, secondsBetween } from "../shared/format";
import type { Series } from "./Chart";

type Sample = Api["Sample"];

/** Over a shorter time, a rate is mostly noise. */
const LEAST_SECONDS = 0.1;

/** What a job's samples say over time. A job that has just started counts from nothing. */
export function seriesOf(job: Api["Job"], samples: Sample[]): Series[] {
  const start: Sample = {
    at: job.startedAt ?? job.createdAt,
    nodes: {},
    totals: { cpuSeconds: 0, rowsRead: 0, rowsWritten: 0 },
  };
  const all = [start, ...samples];
  const totals = (of: (sample: Sample) => number) =>
    all.map((own) => ({ time: Date.parse(own.at), value: of(own) }));
  const rates = (of: (sample: Sample) => number) =>
    samples.flatMap((own, index) => {
      const before = all[index] as Sample;
      const seconds = secondsBetween(before.at, own.at);
      return seconds < LEAST_SECONDS
        ? []
        : [{ time: Date.parse(own.at), value: Math.max(0, of(own) - of(before)) / seconds }];
    });
  const cpu = rates((own) => own.totals.cpuSeconds);
  const series: Series[] = [
    { title: "Rows read", points: totals((own) => own.totals.rowsRead), format: compact },
    { title: "Rows written", points: totals((own) => own.totals.rowsWritten), format: compact },
    cpu.length > 2
      ? { title: "Cores in use", points: cpu, format: (value) => value.toFixed(2) }
      : {
          title: "CPU time",
          points: totals((own) => own.totals.cpuSeconds),
          format: (value) => `${compact(value)} s`,
        },
  ];
  if (samples.some((own) => own.stream)) {
    series.push(
      {
        title: "Time of a batch",
        points: totals((own) => own.stream?.lastBatchSeconds ?? 0),
        format: (value) => (value ? duration(value) : "0"),
      },
      {
        title: "Lag",
        points: totals((own) => Object.values(own.stream?.lag ?? {}).reduce((a, b) => a + b, 0)),
        format: compact,
      },
      {
        title: "Bytes of state",
        points: totals((own) => own.stream?.stateBytes ?? 0),
        format: compact,
      },
    );
  }
  return samples.length > 0 ? series : [];
}
