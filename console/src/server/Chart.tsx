import { useElementSize } from "@mantine/hooks";
import { useState } from "react";

import { timeOfDay } from "../shared/format";
import { Card } from "../shared/Page";

export type Series = {
  title: string;
  points: { time: number; value: number }[];
  format: (value: number) => string;
};

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [140, 52, 16, 14, 26];

/** To a number that is still round when halved. */
function roundedUp(value: number): number {
  const unit = 2 * 10 ** Math.floor(Math.log10(value / 2));
  return Math.ceil(value / unit) * unit;
}

/** A value over time. The heading shows the last, or the one under the pointer. */
export function Chart({ title, points, format }: Series) {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const [pointed, setPointed] = useState<Series["points"][number]>();
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const most = roundedUp(points.reduce((known, point) => Math.max(known, point.value), 0) || 2);
  const x = (time: number) =>
    LEFT +
    (last.time > first.time ? (time - first.time) / (last.time - first.time) : 1) *
      Math.max(0, width - LEFT - RIGHT);
  const y = (value: number) => TOP + (1 - value / most) * (HEIGHT - TOP - BOTTOM);
  const line = points
    .map(({ time, value }) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`)
    .join(" ");
  const shown = pointed ?? last;
  const nearest = (at: number) =>
    points.reduce((a, b) => (Math.abs(x(a.time) - at) <= Math.abs(x(b.time) - at) ? a : b));
  return (
    <Card
      title={title}
      actions={
        <span className="chart-value">
          <b>{format(shown.value)}</b> <span className="muted">at {timeOfDay(shown.time)}</span>
        </span>
      }
    >
      <div ref={ref}>
        <svg
          className="chart"
          height={HEIGHT}
          role="img"
          aria-label={`${title}, last ${format(last.value)}`}
          onMouseMove={(event) =>
            setPointed(nearest(event.clientX - event.currentTarget.getBoundingClientRect().left))
          }
          onMouseLeave={() => setPointed(undefined)}
        >
          {[0, most / 2, most].map((value) => (
            <g key={value}>
              <line x1={LEFT} x2={x(last.time)} y1={y(value)} y2={y(value)} />
              <text x={LEFT - 8} y={y(value) + 4} textAnchor="end">
                {format(value)}
              </text>
            </g>
          ))}
          <polygon points={`${x(first.time)},${y(0)} ${line} ${x(last.time)},${y(0)}`} />
          <polyline points={line} />
          <circle cx={x(shown.time)} cy={y(shown.value)} r={3} />
          <text x={LEFT} y={HEIGHT - 8}>
            {timeOfDay(first.time)}
          </text>
          <text x={x(last.time)} y={HEIGHT - 8} textAnchor="end">
            {timeOfDay(last.time)}
          </text>
        </svg>
      </div>
    </Card>
  );
}
