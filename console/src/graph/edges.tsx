import { type Edge, type EdgeProps, getBezierPath, Position } from "@xyflow/react";
import {
  type Icon,
  IconAlertTriangle,
  IconArrowRight,
  IconCheck,
  IconInfoSmall,
  IconLock,
  IconX,
} from "@tabler/icons-react";
import { memo } from "react";

import type { Api } from "../api/client";
import { TILE } from "./layout";

export type HopKind = Api["EdgeKind"] | "disabled";
export type Link = Edge<{ kind: HopKind; isFlowing: boolean }>;

/** Colour alone does not tell hops apart. */
const SIGNS: Partial<Record<HopKind, Icon>> = {
  true: IconCheck,
  false: IconX,
  info: IconInfoSmall,
  error: IconAlertTriangle,
  target: IconArrowRight,
  always: IconLock,
};

function Sign({ kind, x, y }: { kind: HopKind; x: number; y: number }) {
  const [Picture, size] = [SIGNS[kind], kind === "info" ? 22 : 10];
  return (
    Picture && (
      <g className="hop-sign" transform={`translate(${x} ${y})`}>
        <circle r={7.5} />
        <Picture x={-size / 2} y={-size / 2} size={size} stroke={kind === "info" ? 2 : 3} />
      </g>
    )
  );
}

type LineProps = Pick<EdgeProps<Link>, "data"> & {
  path: string;
  tip: string;
  x: number;
  y: number;
};

function Line({ data, path, tip, x, y }: LineProps) {
  return (
    <g className="hop" data-kind={data?.kind} data-flowing={data?.isFlowing || undefined}>
      <path
        className="react-flow__edge-interaction"
        d={path}
        fill="none"
        strokeOpacity={0}
        strokeWidth={18}
      />
      <path className="hop-line" d={path} />
      <path className="hop-tip" d="M0 0L-8 -4L-8 4Z" transform={tip} />
      {data && <Sign kind={data.kind} x={x} y={y} />}
    </g>
  );
}

/** From the middle of one tile to that of another, as Hop draws it, less what the tiles cover. */
function Straight({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Link>) {
  const half = TILE.width / 2;
  const [x, y, dx, dy] = [
    sourceX - half,
    sourceY,
    targetX - sourceX + TILE.width,
    targetY - sourceY,
  ];
  const covered = Math.min(0.45, (half + 4) / Math.max(Math.abs(dx), Math.abs(dy), 1));
  const at = (share: number) => `${x + dx * share} ${y + dy * share}`;
  const tip = `translate(${at(1 - covered)}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
  const end = 1 - covered - 6 / Math.max(Math.hypot(dx, dy), 60);
  // A tile's name hangs below it, so the sign keeps away from the upper one.
  const middle = Math.abs(dy) > Math.abs(dx) * 1.5 ? (dy > 0 ? 0.62 : 0.38) : 0.5;
  return (
    <Line
      data={data}
      path={`M${at(covered)}L${at(end)}`}
      tip={tip}
      x={x + dx * middle}
      y={y + dy * middle}
    />
  );
}

function Curved({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Link>) {
  const ends = { sourceX, sourceY, targetX: targetX - 9, targetY };
  const [path, x, y] = getBezierPath({
    ...ends,
    sourcePosition: Position.Right,
    targetPosition: Position.Left,
  });
  return <Line data={data} path={path} tip={`translate(${targetX - 2} ${targetY})`} x={x} y={y} />;
}

export const EDGE_TYPES = { tile: memo(Straight), card: memo(Curved) };

export function Legend({ kinds }: { kinds: HopKind[] }) {
  return (
    <ul className="legend" aria-label="Kinds of edges">
      {kinds.map((kind) => (
        <li key={kind}>
          <svg width={34} height={16} aria-hidden>
            <g className="hop" data-kind={kind}>
              <path className="hop-line" d="M1 8H33" />
              <Sign kind={kind} x={17} y={8} />
            </g>
          </svg>
          {kind}
        </li>
      ))}
    </ul>
  );
}
