import { Button } from "@mantine/core";
import { IconFileCode, IconSchema } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { useLocation } from "wouter";

import type { Api } from "../../api/client";
import { Canvas } from "../../graph/Canvas";
import { marksOf, nodeOf } from "../../graph/marks";
import { nodeId, nodesIn } from "../../graph/model";
import { setParameters, useParameter } from "../../shared/address";
import { isWarning } from "../../shared/ProblemList";
import { Empty, Loaded } from "../../shared/states";
import { useStable } from "../../shared/useStable";
import { type Draft, edit } from "../drafts";
import { fileLink } from "../queries";
import { useSelection } from "../workbench/useSelection";
import { useWork } from "../workbench/useWork";
import { Split, Workbench } from "../workbench/Workbench";
import { Code } from "./Code";
import { DatasetInspector } from "./DatasetInspector";

/** A statement that is half typed reads nothing, so the last whole graph stays until it is mended. */
function useSteadyDrawing(analysis?: Api["Analysis"]) {
  const drawing = useStable(analysis?.drawing);
  const [whole, setWhole] = useState<Api["Drawing"]>();
  if (analysis?.problems.every(isWarning) && whole !== drawing) setWhole(drawing);
  const hasNoNew = drawing?.nodes.every(({ name }) =>
    whole?.nodes.some((own) => own.name === name),
  );
  return whole && hasNoNew && !analysis?.problems.every(isWarning) ? whole : drawing;
}

/** For a SQL file, a SQL project's spec, and a Hop file that cannot be drawn. */
export function TextEditor({ path, draft, text }: { path: string; draft: Draft; text: string }) {
  const [, navigate] = useLocation();
  const work = useWork(path, draft);
  const {
    isSpec,
    problems,
    progress,
    analysis: { data },
  } = work;
  const [selection, select] = useSelection();
  const line = Number(useParameter("line")) || undefined;
  const showsText = !isSpec || line !== undefined || draft.past.length > 0;
  const drawing = useSteadyDrawing(data);
  const marks = useMemo(
    () => drawing && marksOf(drawing, problems, progress),
    [drawing, problems, progress],
  );
  const own = useMemo(
    () => problems.filter((problem) => problem.position?.file === path),
    [problems, path],
  );
  const tables = useMemo(() => {
    const datasets = Object.entries(data?.nodes ?? {}).filter(
      ([, facts]) => facts.statements.length > 0,
    );
    return Object.fromEntries(
      datasets.map(([name, facts]) => [name, facts.fields.map((field) => field.name)]),
    );
  }, [data]);
  const declaredHere = data?.drawing.nodes.findLast(({ name }) =>
    data.nodes[name]?.statements?.some((one) => one.position.file === path),
  );
  const node =
    data?.drawing.nodes.find(({ name }) => name === nodesIn(selection)[0]) ?? declaredHere;

  function open(position: Api["Location"] | null | undefined, name: string | undefined) {
    if (position)
      navigate(
        fileLink(position.file, {
          line: position.line ?? 1,
          node: name,
          panel: new URLSearchParams(location.search).get("panel") ?? undefined,
        }),
      );
  }
  const graph = (
    <div className="pane">
      <Loaded query={work.analysis}>
        {({ nodes }) =>
          drawing && (
            <Canvas
              fills
              label="Datasets"
              drawing={drawing}
              marks={marks}
              selection={node ? [nodeId(node.name)] : selection}
              onSelect={select}
              onOpen={(name) => open(nodes[name]?.statements[0]?.position, name)}
            >
              {drawing.nodes.length === 0 && (
                <Empty icon={IconSchema} title="No datasets">
                  Declare one in a SQL file, with CREATE MATERIALIZED VIEW or CREATE STREAMING
                  TABLE.
                </Empty>
              )}
            </Canvas>
          )
        }
      </Loaded>
    </div>
  );
  const editor = (
    <div className="pane">
      <Code
        label={path}
        language={work.isHop ? "plain" : isSpec ? "yaml" : "sql"}
        text={text}
        problems={own}
        tables={tables}
        line={line}
        onChange={(next) => edit(path, () => ({ text: next }), "typing")}
      />
    </div>
  );
  return (
    <Workbench
      work={work}
      node={node?.kind === "source" ? undefined : node?.name}
      tools={
        !showsText && (
          <Button
            variant="default"
            leftSection={<IconFileCode size={15} />}
            onClick={() => setParameters({ line: 1 })}
          >
            Edit the spec
          </Button>
        )
      }
      inspector={
        <DatasetInspector work={work} node={node} onSelect={(name) => select([nodeId(name)])} />
      }
      onOpenProblem={(problem) =>
        open(problem.position, data && nodeOf(data.drawing, problem.nodes[0]))
      }
    >
      {work.isHop ? (
        editor
      ) : showsText ? (
        <Split vertical sizes={[42, 58]} label="Height of the graph">
          {graph}
          {editor}
        </Split>
      ) : (
        graph
      )}
    </Workbench>
  );
}
