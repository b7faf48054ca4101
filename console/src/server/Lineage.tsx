import { IconSchema } from "@tabler/icons-react";
import { useLocation } from "wouter";

import type { Api } from "../api/client";
import { Canvas } from "../graph/Canvas";
import { type Drawing, type Marks, nodesIn } from "../graph/model";
import { Card } from "../shared/Page";
import { Empty, Loading } from "../shared/states";
import { toneOf } from "../shared/Status";
import { useStable } from "../shared/useStable";
import { catalogLink, pipelineLink, useCatalogs, usePipelines } from "./queries";

const MOST_NODES = 600;

/** A pipeline often has the name of its catalog, and no name holds a space. */
const pipelineNode = (name: string): string => `${name} `;

function drawingOf(
  catalogs: Api["Catalog"][],
  pipelines: Api["PipelineStatus"][],
  around?: string,
): Drawing {
  const edges = pipelines.flatMap(({ name, currentVersion: version }) => {
    if (!version) return [];
    const edge = { kind: version.mode, enabled: true };
    const inputs = Object.values(version.settings.inputCatalogs ?? {}).map((from) => ({
      ...edge,
      from,
      to: pipelineNode(name),
    }));
    return [...inputs, { ...edge, from: pipelineNode(name), to: version.settings.outputCatalog }];
  });
  const reach = (near: "from" | "to", far: "from" | "to") => {
    const found = new Set([around]);
    for (const name of found)
      edges.filter((edge) => edge[near] === name).forEach((edge) => found.add(edge[far]));
    return [...found];
  };
  const related = new Set([...reach("from", "to"), ...reach("to", "from")]);
  const nodes = [
    ...catalogs.map(({ name, writer }) => ({
      name,
      kind: writer === "external" ? "external catalog" : "catalog",
    })),
    ...pipelines
      .filter((own) => own.currentVersion)
      .map(({ name }) => ({ name: pipelineNode(name), kind: "pipeline" })),
  ];
  return {
    name: "",
    nodes: nodes.filter((node) => !around || related.has(node.name)),
    edges,
    notes: [],
  };
}

/** Which pipelines read and write which catalogs; with `around`, only what that one comes from and goes into. */
export function Lineage({ around }: { around?: string }) {
  const [, navigate] = useLocation();
  const [catalogs, pipelines] = [useCatalogs().data, usePipelines().data];
  // The layout is kept while only states change.
  const drawing = useStable(catalogs && pipelines && drawingOf(catalogs, pipelines, around));
  const marks: Marks = new Map();
  for (const { name, latestVersion: number } of catalogs ?? [])
    marks.set(name, {
      caption: typeof number === "number" ? `version ${number}` : "no version yet",
    });
  for (const { name, currentVersion, recentJobs } of pipelines ?? []) {
    const state = recentJobs[0]?.state === "failed" ? "failed" : (currentVersion?.state ?? "ready");
    marks.set(pipelineNode(name), { tone: toneOf(state), state, caption: state });
  }
  function open(ids: string[]) {
    const [name] = nodesIn(ids);
    if (name) navigate(name.endsWith(" ") ? pipelineLink(name.trim()) : catalogLink(name));
  }
  return (
    <Card title="Lineage" height={around ? 300 : 420}>
      {!drawing ? (
        <Loading />
      ) : drawing.nodes.length > MOST_NODES ? (
        <Empty icon={IconSchema} title="Too many to draw">
          Open one catalog, to see what it comes from and goes into.
        </Empty>
      ) : (
        <Canvas label="Lineage" drawing={drawing} marks={marks} onSelect={open} />
      )}
    </Card>
  );
}
