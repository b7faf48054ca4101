import {
  IconCheck,
  IconExclamationMark,
  IconFlame,
  IconLoader2,
  IconMinus,
} from "@tabler/icons-react";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo, useDeferredValue } from "react";

import { appearanceOf } from "./appearance";
import { type Mark, shortName } from "./model";

export type Shape = Node<{ name: string; kind: string; room?: number; mark?: Mark }>;

const BADGES = {
  good: IconCheck,
  bad: IconExclamationMark,
  wary: IconExclamationMark,
  busy: IconLoader2,
  idle: IconMinus,
};

export function Emblem({ kind, size = 18 }: { kind: string; size?: number }) {
  const { icon: Picture, family } = appearanceOf(kind);
  return (
    <span className="emblem" data-family={family}>
      <Picture size={size} stroke={1.7} />
    </span>
  );
}

function Badge({ mark }: { mark?: Mark }) {
  const Picture = mark?.tone && BADGES[mark.tone];
  return (
    Picture && (
      <span className="node-badge" data-tone={mark.tone}>
        <Picture size={11} stroke={3.2} />
      </span>
    )
  );
}

/** Handles are slow to mount, so for the first picture React Flow measures two plain marks. */
function Handles({ isConnectable }: { isConnectable: boolean }) {
  const isDrawn = useDeferredValue(true, false);
  return isDrawn ? (
    <>
      <Handle
        type="target"
        position={Position.Left}
        isConnectable={isConnectable}
        isConnectableStart={false}
      />
      <Handle
        type="source"
        position={Position.Right}
        isConnectable={isConnectable}
        isConnectableEnd={false}
      />
    </>
  ) : (
    <>
      <div className="react-flow__handle react-flow__handle-left target" data-handlepos="left" />
      <div className="react-flow__handle react-flow__handle-right source" data-handlepos="right" />
    </>
  );
}

function Extras({ mark, isConnectable }: { mark?: Mark; isConnectable: boolean }) {
  return (
    <>
      <Badge mark={mark} />
      {mark?.isSlowest && (
        <span className="slowest" data-tone="wary">
          <IconFlame size={11} stroke={2.4} />
          slowest
        </span>
      )}
      <Handles isConnectable={isConnectable} />
    </>
  );
}

function Tile({ data: { name, kind, room, mark }, isConnectable }: NodeProps<Shape>) {
  return (
    <div
      className="tile"
      data-fault={mark?.tone === "bad" || undefined}
      data-slowest={mark?.isSlowest}
    >
      <Emblem kind={kind} size={26} />
      <div className="tile-text" style={{ width: room }}>
        <span className="tile-name" title={name}>
          {name}
        </span>
        {mark?.caption && <span className="counter">{mark.caption}</span>}
        {mark?.rate && (
          <span className="counter" data-tone="busy">
            {mark.rate}
          </span>
        )}
      </div>
      <Extras mark={mark} isConnectable={isConnectable} />
    </div>
  );
}

function Card({ data: { name, kind, mark } }: NodeProps<Shape>) {
  return (
    <div
      className="node-card"
      data-fault={mark?.tone === "bad" || undefined}
      data-slowest={mark?.isSlowest}
    >
      <Emblem kind={kind} />
      <div>
        <b title={name}>{shortName(name)}</b>
        <span className="muted">{kind}</span>
        {mark?.caption && (
          <span className="counter">
            {mark.caption} {mark.rate && <span data-tone="busy">{mark.rate}</span>}
          </span>
        )}
      </div>
      <Extras mark={mark} isConnectable={false} />
    </div>
  );
}

const Note = ({ data }: NodeProps<Shape>) => <div className="note">{data.name.trimEnd()}</div>;

export const NODE_TYPES = { tile: memo(Tile), card: memo(Card), note: memo(Note) };
