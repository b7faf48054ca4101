import { Button } from "@mantine/core";
import { IconFlask, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link } from "wouter";

import { answer, api, type Api } from "../api/client";
import { queries } from "../api/queries";
import { counted, duration } from "../shared/format";
import { Card, Page } from "../shared/Page";
import { ProblemList } from "../shared/ProblemList";
import { Value } from "../shared/RowsGrid";
import { Empty, Failure, Loaded } from "../shared/states";
import { Status, When } from "../shared/Status";
import { fileLink, useChecks } from "./queries";

const testsOf = (path: string, setup?: Api["Setup"]) => ({
  queryKey: ["tests", path],
  queryFn: () => answer(api.POST("/v1/project/tests", { body: { path, setup } })),
});

export const NoTests = () => (
  <Empty icon={IconFlask} title="No unit tests">
    A test feeds data sets into a pipeline, and compares what comes out with golden rows. Hop keeps
    them in metadata/unit-test.
  </Empty>
);

export function TestsPage() {
  const checks = useChecks();
  const tested = Object.entries(checks.data ?? {}).filter(([, check]) => check.tests.length > 0);
  const all = useMutation({
    async mutationFn() {
      for (const [path] of tested) await queries.prefetchQuery(testsOf(path));
    },
  });
  const runAll = (
    <Button
      leftSection={<IconPlayerPlayFilled size={13} />}
      loading={all.isPending}
      onClick={() => all.mutate()}
    >
      Run all
    </Button>
  );
  return (
    <Page
      title="Unit tests"
      about="Each pipeline's tests, and how its rows differ from the golden ones."
      actions={tested.length > 0 && runAll}
    >
      <Loaded query={checks}>
        {() =>
          tested.length === 0 ? (
            <Card grows>
              <NoTests />
            </Card>
          ) : (
            tested.map(([path, { tests }]) => (
              <Card key={path}>
                <PipelineTests path={path} names={tests} showsFile />
              </Card>
            ))
          )
        }
      </Loaded>
    </Page>
  );
}

type Props = {
  path: string;
  names: string[];
  setup?: Api["Setup"];
  showsFile?: boolean;
  prepare?: () => Promise<void>;
};

export function PipelineTests({ path, names, setup, showsFile, prepare }: Props) {
  const results = useQuery({ ...testsOf(path, setup), enabled: false });
  const start = useMutation({
    async mutationFn() {
      await prepare?.();
      await results.refetch();
    },
  });
  return (
    <>
      <div className="bar">
        {showsFile && (
          <Link href={fileLink(path)}>
            <b>{path}</b>
          </Link>
        )}
        <span className="muted grows">{counted(names.length, "test")}</span>
        {results.data && (
          <span className="muted">
            Last run <When time={new Date(results.dataUpdatedAt).toISOString()} />
          </span>
        )}
        <Button variant="default" loading={results.isFetching} onClick={() => start.mutate()}>
          Run the tests
        </Button>
      </div>
      {results.error && <Failure error={results.error} />}
      {names.map((name) => {
        const verdict = results.error ? undefined : results.data?.find((own) => own.name === name);
        const differing = verdict?.comparisons.filter((own) => own.differences.length > 0) ?? [];
        // The tables say more than the messages about the same rows.
        const problems = verdict?.problems.filter(
          (own) => !differing.some(({ transform }) => own.nodes[0] === transform),
        );
        return (
          <Fragment key={name}>
            <div className="bar">
              <Status
                state={verdict ? (verdict.problems.length > 0 ? "failed" : "passed") : "not run"}
              />
              <b className="grows">{name}</b>
              {verdict && <span className="muted">{duration(verdict.seconds)}</span>}
            </div>
            {problems && <ProblemList problems={problems} />}
            {differing.map((own, index) => (
              <Differences key={index} comparison={own} />
            ))}
          </Fragment>
        );
      })}
    </>
  );
}

function Differences({ comparison }: { comparison: Api["Comparison"] }) {
  const { transform, dataSet, fields, expectedRows, actualRows, differences } = comparison;
  const label = `${transform} against the golden data set ${dataSet}`;
  return (
    <>
      <div className="bar muted">
        {label}: expected {counted(expectedRows, "row")}, got {actualRows}
      </div>
      <div
        className="scroller"
        style={{ flex: "none" }}
        tabIndex={0}
        role="group"
        aria-label={label}
      >
        <table className="table" aria-label={label}>
          <thead>
            <tr>
              {["Row", "From", ...fields].map((name, index) => (
                <th key={index} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {differences.flatMap(({ number, expected, actual, unequal }) =>
              [expected, actual].map(
                (cells, side) =>
                  cells && (
                    <tr key={`${number} ${side}`} data-tone={side ? "bad" : "good"}>
                      <td>{number}</td>
                      <td>
                        {side ? (expected ? "Actual" : "Extra") : actual ? "Golden" : "Missing"}
                      </td>
                      {cells.map((cell, index) => (
                        <td key={index} data-unequal={unequal.includes(index) || undefined}>
                          <Value text={cell} />
                        </td>
                      ))}
                    </tr>
                  ),
              ),
            )}
          </tbody>
        </table>
      </div>
    </>
  );
}
