import { Button, Checkbox, Group } from "@mantine/core";
import { IconCircleCheck, IconPlus, IconRefresh, IconRoute } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "wouter";

import type { Api } from "../api/client";
import { setParameters, useParameter } from "../shared/address";
import { type Column, LongTable } from "../shared/DataTable";
import { count } from "../shared/format";
import { Card, Facts, Page } from "../shared/Page";
import { isWarning } from "../shared/ProblemList";
import { Empty, Failure, Loaded } from "../shared/states";
import { CheckStatus, FILE_KINDS } from "./files";
import { NewFile } from "./NewFile";
import { fileLink, useChecks, useProject } from "./queries";

type Row = Api["ProjectFile"] & { problems?: Api["Problem"][] };

const ROW_HEIGHT = 40;

const columnsOf = (unchecked: string): Column<Row>[] => [
  {
    name: "File",
    width: "36%",
    cell({ path, kind }) {
      const Picture = FILE_KINDS[kind].icon;
      return (
        <Group gap={8} wrap="nowrap">
          <Picture size={16} stroke={1.7} className="muted" />
          <Link href={fileLink(path)} className="grows clipped">
            {path}
          </Link>
        </Group>
      );
    },
  },
  { name: "Kind", width: 130, cell: ({ kind }) => FILE_KINDS[kind].noun },
  {
    name: "Check",
    width: 140,
    cell: ({ problems }) =>
      problems ? <CheckStatus problems={problems} /> : <span className="muted">{unchecked}</span>,
  },
  {
    name: "First problem",
    cell({ problems = [] }) {
      const first = problems.find((problem) => !isWarning(problem)) ?? problems[0];
      return (
        first && (
          <span className="muted" title={first.message}>
            {[...first.nodes, first.message].join(": ")}
          </span>
        )
      );
    },
  },
];

export function Home() {
  const [project, checks] = [useProject(), useChecks()];
  const isFiltered = useParameter("only") === "problems";
  const [isCreating, setCreating] = useState(false);
  const create = (
    <Button leftSection={<IconPlus size={15} />} onClick={() => setCreating(true)}>
      New file
    </Button>
  );
  const again = (
    <Button
      variant="default"
      leftSection={<IconRefresh size={15} />}
      loading={checks.isFetching}
      onClick={() => void checks.refetch()}
    >
      Check again
    </Button>
  );
  return (
    <Loaded query={project}>
      {({ name, files }) => {
        const rows: Row[] = files.map((file) => ({
          ...file,
          problems: checks.data?.[file.path]?.problems,
        }));
        const ofKind = (kind: Api["FileKind"]) =>
          count(files.filter((file) => file.kind === kind).length);
        const faulty = rows.filter((row) =>
          row.problems?.some((problem) => !isWarning(problem)),
        ).length;
        const shown = isFiltered ? rows.filter((row) => row.problems?.length) : rows;
        const facts = {
          Pipelines: ofKind("pipeline"),
          Workflows: ofKind("workflow"),
          "SQL projects": ofKind("spec"),
          "Files with errors": checks.data && (
            <span data-tone={faulty ? "bad" : undefined}>{count(faulty)}</span>
          ),
        };
        return (
          <Page
            title={name}
            about="Each file, with what penstock check says of it."
            actions={
              files.length > 0 && (
                <>
                  {again}
                  {create}
                </>
              )
            }
          >
            {files.length === 0 ? (
              <Card grows>
                <Empty icon={IconRoute} title="There is nothing here yet" action={create}>
                  Draw a pipeline or a workflow, or start a SQL project with penstock init.
                </Empty>
              </Card>
            ) : (
              <>
                <Facts large facts={facts} />
                {checks.error && (
                  <Card>
                    <Failure error={checks.error} retry={checks.refetch} />
                  </Card>
                )}
                <Card grows>
                  <div className="bar">
                    <Checkbox
                      label="Only files with problems"
                      checked={isFiltered}
                      onChange={(event) =>
                        setParameters({ only: event.target.checked ? "problems" : null })
                      }
                    />
                  </div>
                  {shown.length === 0 && checks.data ? (
                    <Empty icon={IconCircleCheck} title="No file has a problem" />
                  ) : (
                    <LongTable
                      label="Files"
                      columns={columnsOf(checks.isFetching ? "Checking…" : "Not checked")}
                      rows={shown}
                      rowHeight={ROW_HEIGHT}
                    />
                  )}
                </Card>
              </>
            )}
            {isCreating && <NewFile onClose={() => setCreating(false)} />}
          </Page>
        );
      }}
    </Loaded>
  );
}
