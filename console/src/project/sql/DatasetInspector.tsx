import { IconClick, IconFileAlert } from "@tabler/icons-react";
import { Link } from "wouter";

import type { Api } from "../../api/client";
import { nodeOf } from "../../graph/marks";
import { shortName } from "../../graph/model";
import { Emblem } from "../../graph/nodes";
import { capitalised } from "../../shared/format";
import { Empty } from "../../shared/states";
import { fileLink } from "../queries";
import { FieldsTab, InspectorHead, InspectorTabs } from "../workbench/inspector";
import type { Work } from "../workbench/useWork";
import { Code } from "./Code";

type Props = { work: Work; node?: Api["DrawnNode"]; onSelect: (name: string) => void };

export function DatasetInspector({ work, node, onSelect }: Props) {
  const { data } = work.analysis;
  if (work.isHop)
    return (
      <Empty icon={IconFileAlert} title="It cannot be drawn">
        Mend the text, and save it.
      </Empty>
    );
  if (!node || !data)
    return (
      <Empty icon={IconClick} title="Select a dataset">
        Its SQL and its fields show here.
      </Empty>
    );
  const { name, kind } = node;
  const statements = data.nodes[name]?.statements ?? [];
  const fields = { Fields: <FieldsTab analysis={data} node={name} onSelect={onSelect} /> };
  const sql = {
    SQL: (
      <div className="form padded">
        {statements.map(({ position: { file, line }, text }) => (
          <div key={`${name} ${file} ${line}`} className="form" style={{ gap: 6 }}>
            <Link href={fileLink(file, { line: line ?? 1, node: name })}>
              <code>
                {file}:{line}
              </code>
            </Link>
            {text && (
              <Code isInline label={`The statement at line ${line}`} language="sql" text={text} />
            )}
          </div>
        ))}
      </div>
    ),
  };
  const isOpen = statements.every((own) => own.position.file === work.path);
  return (
    <>
      <InspectorHead
        emblem={<Emblem kind={kind} />}
        title={shortName(name)}
        kind={capitalised(kind)}
        problems={work.problems.filter((own) => nodeOf(data.drawing, own.nodes[0]) === name)}
      />
      <InspectorTabs
        tabs={
          statements.length === 0 ? fields : isOpen ? { ...fields, ...sql } : { ...sql, ...fields }
        }
      />
    </>
  );
}
