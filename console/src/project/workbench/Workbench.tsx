import { Splitter } from "@mantine/core";
import type { ReactNode } from "react";

import type { Api } from "../../api/client";
import { Panels } from "./Panels";
import { Toolbar } from "./Toolbar";
import type { Work } from "./useWork";

type Props = {
  work: Work;
  tools?: ReactNode;
  inspector: ReactNode;
  /** Whose rows to show. */
  node?: string;
  onOpenProblem: (problem: Api["Problem"]) => void;
  children: ReactNode;
};

export function Split({
  vertical,
  sizes,
  label,
  children,
}: {
  vertical?: boolean;
  sizes: [number, number | `${number}px`];
  label: string;
  children: [ReactNode, ReactNode];
}) {
  return (
    <Splitter
      className="workbench"
      h="100%"
      orientation={vertical ? "vertical" : "horizontal"}
      lineSize={1}
      handleColor="var(--line)"
      withHandle={false}
      getHandleProps={() => ({ "aria-label": label })}
    >
      <Splitter.Pane defaultSize={sizes[0]} min="80px">
        {children[0]}
      </Splitter.Pane>
      <Splitter.Pane defaultSize={sizes[1]} min="40px">
        {children[1]}
      </Splitter.Pane>
    </Splitter>
  );
}

export function Workbench({ work, tools, inspector, node, onOpenProblem, children }: Props) {
  return (
    <>
      <Toolbar work={work}>{tools}</Toolbar>
      <Split sizes={[100, innerWidth < 1400 ? "330px" : "380px"]} label="Width of the inspector">
        <Split vertical sizes={[62, 38]} label="Height of the panels">
          <div className="pane">{children}</div>
          <Panels work={work} node={node} onOpenProblem={onOpenProblem} />
        </Split>
        <section id="inspector" className="pane" aria-label="Inspector" tabIndex={-1}>
          {inspector}
        </section>
      </Split>
    </>
  );
}
