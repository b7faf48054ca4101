import { Anchor, Tabs } from "@mantine/core";
import { IconColumns3 } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";

import type { Api } from "../../api/client";
import { shortName } from "../../graph/model";
import { setParameters, useParameter } from "../../shared/address";
import { type Column, DataTable } from "../../shared/DataTable";
import { ProblemList } from "../../shared/ProblemList";
import { Empty } from "../../shared/states";

type HeadProps = {
  emblem?: ReactNode;
  title: string;
  kind: string;
  problems?: Api["Problem"][];
  children?: ReactNode;
};

export function InspectorHead({ emblem, title, kind, problems = [], children }: HeadProps) {
  return (
    <>
      <div className="inspector-head">
        {emblem}
        <div className="grows">
          <h2 className="clipped" title={title}>
            {title}
          </h2>
          <span className="muted">{kind}</span>
        </div>
        <div>{children}</div>
      </div>
      {problems.length > 0 && (
        <div className="own-problems" tabIndex={0} role="group" aria-label="Its problems">
          <ProblemList problems={problems} hidesNode />
        </div>
      )}
    </>
  );
}

export function InspectorTabs({ tabs }: { tabs: Record<string, ReactNode> }) {
  const names = Object.keys(tabs);
  const wanted = useParameter("tab");
  const tab = names.find((name) => name.toLowerCase() === wanted) ?? names[0];
  return (
    <Tabs
      className="pane"
      value={tab}
      onChange={(own) => setParameters({ tab: own?.toLowerCase() })}
    >
      <Tabs.List aria-label="Sides of the node">
        {names.map((name) => (
          <Tabs.Tab key={name} value={name}>
            {name}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {names.map((name) => (
        <Tabs.Panel key={name} value={name} tabIndex={0}>
          {tabs[name]}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}

export const fieldsAt = (
  analysis: Api["Analysis"] | undefined,
  node: string,
): Api["FieldFacts"][] => analysis?.nodes[node]?.fields ?? [];

export const sendersOf = (analysis: Api["Analysis"] | undefined, node: string): string[] => [
  ...new Set(
    analysis?.drawing.edges
      .filter((edge) => edge.to === node && edge.enabled)
      .map((edge) => edge.from),
  ),
];

type FieldsProps = { analysis?: Api["Analysis"]; node: string; onSelect: (node: string) => void };

export function FieldsTab({ analysis, node, onSelect }: FieldsProps) {
  const origin = ({ node: from, field }: Api["Origin"]) => {
    const text = field ? (
      <>
        {shortName(from)}
        <wbr />.{field}
      </>
    ) : (
      from
    );
    if (from === node) return <span data-tone="good">Made here</span>;
    const isDrawn = analysis?.drawing.nodes.some((own) => own.name === from);
    return isDrawn ? (
      <Anchor component="button" inherit ta="left" onClick={() => onSelect(from)}>
        {text}
      </Anchor>
    ) : (
      text
    );
  };
  const columns: Column<Api["FieldFacts"]>[] = [
    { name: "Field", width: "31%", cell: (field) => field.name },
    {
      name: "Type",
      width: 102,
      cell: (field) => (
        <span className="type" title={field.format ?? undefined}>
          {field.type}
        </span>
      ),
    },
    {
      name: "Comes from",
      cell: (field) =>
        field.origins.length ? (
          field.origins.map((own, index) => <div key={index}>{origin(own)}</div>)
        ) : (
          <span className="muted">–</span>
        ),
    },
  ];
  const senders = sendersOf(analysis, node).map(
    (own) => [`In, from ${shortName(own)}`, own] as const,
  );
  const groups = [["Out", node] as const, ...senders].filter(
    ([, own]) => fieldsAt(analysis, own).length > 0,
  );
  if (groups.length === 0)
    return (
      <Empty icon={IconColumns3} title="No fields">
        None come in, and none go out as it stands.
      </Empty>
    );
  return (
    <div className="fields">
      {groups.map(([title, own]) => (
        <Fragment key={title}>
          <div className="bar">
            <b className="clipped">{title}</b>
            <span className="muted">{fieldsAt(analysis, own).length}</span>
          </div>
          <DataTable label={title} columns={columns} rows={fieldsAt(analysis, own)} />
        </Fragment>
      ))}
    </div>
  );
}
