import { useElementSize } from "@mantine/hooks";
import { IconFocusCentered, IconMinus, IconPlus } from "@tabler/icons-react";
import {
  Background,
  ConnectionLineType,
  type EdgeChange,
  type FitViewOptions,
  MiniMap,
  type NodeChange,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import {
  type CSSProperties,
  type ReactNode,
  useDeferredValue,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";

import { IconButton } from "../shared/IconButton";
import { EDGE_TYPES, Legend, type Link } from "./edges";
import { linksOf, shapesOf } from "./elements";
import { SCALE, unscaled } from "./layout";
import { type Drawing, type Marks, nodesIn, type Point } from "./model";
import { NODE_TYPES, type Shape } from "./nodes";

export type Editing = {
  onMove: (places: Map<string, Point>) => void;
  onConnect: (from: string, to: string) => void;
};

type Props = {
  label: string;
  drawing: Drawing;
  marks?: Marks;
  selection?: string[];
  onSelect?: (ids: string[]) => void;
  onOpen?: (name: string) => void;
  /** Without it, the graph can only be looked at, and the wheel scrolls the page unless `fills`. */
  editing?: Editing;
  fills?: boolean;
  children?: ReactNode;
};

const NOTHING: string[] = [];
const GRID: [number, number] = [16 * SCALE, 16 * SCALE];
const FITTINGS = {
  /** Names and counters hang below the tiles. */
  tiles: { maxZoom: 1, padding: { x: "72px", top: "44px", bottom: "104px" } },
  cards: { maxZoom: 1, padding: { x: "24px", top: "28px", bottom: "52px" } },
} as const;
/** How much names may grow, to stay legible as the graph shrinks. */
const MOST_GROWTH = 1.3;
const ILLEGIBLE_ZOOM = 0.4;
const MAP_FROM_NODES = 40;
/** A graph this large starts from afar, and does not lay out names that fitting it would hide. */
const FAR_FROM_NODES = 150;

export const Canvas = (props: Props) => (
  <ReactFlowProvider>
    <Surface {...props} />
  </ReactFlowProvider>
);

function Surface({
  label,
  drawing,
  marks,
  selection = NOTHING,
  onSelect,
  onOpen,
  editing,
  fills,
  children,
}: Props) {
  const flow = useReactFlow<Shape, Link>();
  const [dragged, setDragged] = useState(new Map<string, Point>());

  const showsMap = useDeferredValue(drawing.nodes.length >= MAP_FROM_NODES, false);
  const shapes = useMemo(() => shapesOf(drawing), [drawing]);
  const marked = useMemo(
    () =>
      shapes.map((shape) => {
        const mark = shape.type === "note" ? undefined : marks?.get(shape.data.name);
        const ariaLabel = [shape.ariaLabel, mark?.state].filter(Boolean).join(", ");
        return mark ? { ...shape, ariaLabel, data: { ...shape.data, mark } } : shape;
      }),
    [shapes, marks],
  );
  const nodes = useMemo(
    () =>
      marked.map((shape) => {
        const position = dragged.get(shape.id) ?? shape.position;
        return selection.includes(shape.id) || dragged.has(shape.id)
          ? { ...shape, position, selected: true }
          : shape;
      }),
    [marked, selection, dragged],
  );
  const edges = useMemo(() => linksOf(drawing, marks, selection), [drawing, marks, selection]);
  const kinds = [...new Set(edges.flatMap((edge) => edge.data?.kind ?? []))];
  const fitting = FITTINGS[shapes[0]?.type === "card" ? "cards" : "tiles"];
  const { ref, onUserMove } = useFraming(shapes, selection, fitting);
  const isLarge = shapes.length >= FAR_FROM_NODES;
  const isFar = useViewportStore(
    ({ transform: [x, y, zoom] }) => zoom < ILLEGIBLE_ZOOM || (isLarge && x === 0 && y === 0),
  );
  const growth = useViewportStore(({ transform: [, , zoom] }) =>
    zoom < ILLEGIBLE_ZOOM ? 1 : Math.min(MOST_GROWTH, Math.max(1, Math.round(9.5 / zoom) / 10)),
  );

  // Nodes and edges report their part of one click apart, before the next render.
  const chosen = useRef(selection);
  useEffect(() => void (chosen.current = selection), [selection]);
  // React Flow takes Ctrl+Enter, which runs the file, to toggle the node that has the focus.
  const isRunKey = useRef(false);
  function apply(changes: Iterable<NodeChange<Shape> | EdgeChange<Link>>) {
    if (isRunKey.current) return;
    const [ids, moving, dropped] = [
      new Set(chosen.current),
      new Map<string, Point>(),
      new Map<string, Point>(),
    ];
    let selects = false;
    for (const change of changes) {
      if (change.type === "select") {
        selects = true;
        ids[change.selected ? "add" : "delete"](change.id);
      } else if (change.type === "position" && change.position) {
        if (change.dragging) moving.set(change.id, change.position);
        else dropped.set(change.id, unscaled(change.position));
      }
    }
    if (selects) onSelect?.((chosen.current = [...ids]));
    if (moving.size + dropped.size > 0) setDragged(moving);
    if (dropped.size > 0) editing?.onMove(dropped);
  }

  return (
    <div
      className="canvas"
      ref={ref}
      data-editable={Boolean(editing)}
      data-far={isFar}
      onKeyDownCapture={({ key, ctrlKey, metaKey }) =>
        void (isRunKey.current = key === "Enter" && (ctrlKey || metaKey))
      }
      onKeyDown={() => void (isRunKey.current = false)}
      style={{ "--legible": growth } as CSSProperties}
    >
      <ReactFlow<Shape, Link>
        aria-label={label}
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={apply}
        onEdgesChange={apply}
        onConnect={({ source, target }) =>
          editing?.onConnect(...(nodesIn([source, target]) as [string, string]))
        }
        onNodeDoubleClick={(_, node) => node.type !== "note" && onOpen?.(node.data.name)}
        onMoveStart={(event) => event && onUserMove()}
        nodesDraggable={Boolean(editing)}
        nodesConnectable={Boolean(editing)}
        edgesFocusable={Boolean(editing)}
        elementsSelectable={Boolean(onSelect)}
        elevateNodesOnSelect={false}
        connectionRadius={56}
        connectionLineType={ConnectionLineType.Straight}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        snapToGrid
        snapGrid={GRID}
        zoomOnDoubleClick={false}
        zoomOnScroll={Boolean(fills)}
        preventScrolling={Boolean(fills)}
        minZoom={0.05}
        fitView={shapes.length > 0}
        fitViewOptions={fitting}
        proOptions={{ hideAttribution: true }}
      >
        <Background gap={GRID[0]} size={1.2} />
        <Panel position="bottom-left" className="canvas-tools">
          <IconButton label="Zoom in" icon={IconPlus} onClick={() => void flow.zoomIn()} />
          <IconButton label="Zoom out" icon={IconMinus} onClick={() => void flow.zoomOut()} />
          <IconButton
            label="Fit the graph"
            icon={IconFocusCentered}
            onClick={() => void flow.fitView(fitting)}
          />
          {kinds.some((kind) => kind !== "main") && <Legend kinds={kinds} />}
        </Panel>
        {showsMap && (
          <MiniMap pannable zoomable width={160} height={100} ariaLabel="Map of the graph" />
        )}
      </ReactFlow>
      {children}
    </div>
  );
}

/** Fits the graph to its frame until the user pans or zooms, and keeps what is selected in sight. */
function useFraming(shapes: Shape[], selection: string[], fitting: FitViewOptions<Shape>) {
  const flow = useReactFlow<Shape, Link>();
  const { ref, width, height } = useElementSize<HTMLDivElement>();
  const isSteered = useRef(false);
  const only = selection.length === 1 ? selection[0] : undefined;
  const reveal = useEffectEvent(() => {
    const position = shapes.find((shape) => shape.id === only)?.position;
    if (!position || !isSteered.current) return;
    const { x, y, zoom } = flow.getViewport();
    const [left, top] = [position.x * zoom + x, position.y * zoom + y];
    if (left < -20 || top < -20 || left > width - 20 || top > height - 20)
      void flow.setCenter(position.x, position.y, { zoom });
  });
  useEffect(() => reveal(), [only]);
  // What the user drags must not move the view.
  const layout = shapes[0]?.type === "card" ? shapes : undefined;
  useEffect(() => {
    if (isSteered.current || width === 0 || shapes.length === 0) return;
    // React Flow learns its new size in the same frame.
    const frame = requestAnimationFrame(() => void flow.fitView(fitting));
    return () => cancelAnimationFrame(frame);
  }, [flow, width, height, shapes.length, layout, fitting]);
  return { ref, onUserMove: () => void (isSteered.current = true) };
}
