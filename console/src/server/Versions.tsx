import { Button, NativeSelect } from "@mantine/core";
import { IconVersions } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { useMay } from "../api/session";
import { setParameters, useParameter } from "../shared/address";
import { actionsColumn, type Column, DataTable } from "../shared/DataTable";
import { Dialog } from "../shared/Dialog";
import { Card } from "../shared/Page";
import { Empty } from "../shared/states";
import { Status, When } from "../shared/Status";
import { Changes } from "./Changes";
import { operate, Operations, runsOnce } from "./Operations";
import { Removal, scheduleOf } from "./parts";
import { pathOf } from "./queries";

type Version = Api["Version"];

/** `versions` are newest first. */
export function Versions({ versions }: { versions: Version[] }) {
  const [mayOperate, mayDeploy] = [useMay("operator"), useMay("deployer")];
  const [target, setTarget] = useState<Version>();
  const numbered = (wanted?: string) => versions.find((own) => String(own.number) === wanted);
  const [from, to] = [
    numbered(useParameter("from")) ?? versions[1],
    numbered(useParameter("to")) ?? versions[0],
  ];
  const active = versions.find((own) => own.state !== "ready");
  const verbFor = (version: Version) =>
    active && version.number < active.number ? "Roll back" : "Upgrade";
  const columns: Column<Version>[] = [
    { name: "Version", cell: (own) => <b>{own.number}</b> },
    { name: "State", cell: (own) => <Status state={own.state} /> },
    { name: "Schedule", cell: scheduleOf },
    { name: "Runner", cell: (own) => own.settings.runner },
    { name: "Created", cell: (own) => <When time={own.createdAt} /> },
    actionsColumn(
      (own) =>
        own.state === "ready" && (
          <>
            {!active && <Operations version={own} />}
            {active && mayOperate && !runsOnce(active) && !runsOnce(own) && (
              <Button
                variant="default"
                aria-label={`${verbFor(own)} to version ${own.number}`}
                onClick={() => setTarget(own)}
              >
                {verbFor(own)}
              </Button>
            )}
            {mayDeploy && (
              <Removal
                what={`version ${own.number}`}
                remove={() =>
                  call(
                    api.DELETE("/v1/pipelines/{pipeline}/versions/{version}", {
                      params: { path: pathOf(own) },
                    }),
                  )
                }
              >
                Its jobs go with it. What they published stays.
              </Removal>
            )}
          </>
        ),
    ),
  ];
  const choice = (name: "from" | "to", chosen: Version) => (
    <NativeSelect
      aria-label={`Compare ${name}`}
      data={versions.map(({ number }) => ({
        value: String(number),
        label: `${name} version ${number}`,
      }))}
      value={chosen.number}
      onChange={(event) => setParameters({ [name]: event.target.value })}
    />
  );
  if (versions.length === 0)
    return (
      <Card grows>
        <Empty icon={IconVersions} title="No versions">
          Deploy one to this pipeline.
        </Empty>
      </Card>
    );
  return (
    <>
      <Card>
        <DataTable label="Versions" columns={columns} rows={versions} keyOf={(own) => own.id} />
      </Card>
      {from && to && (
        <Card
          title="Differences"
          actions={
            <>
              {choice("from", from)}
              {choice("to", to)}
            </>
          }
        >
          <Changes from={from} to={to} />
        </Card>
      )}
      {target && active && (
        <Dialog
          size={720}
          title={`${verbFor(target)} from version ${active.number} to ${target.number}`}
          verb={verbFor(target)}
          onSubmit={() => operate(active, "upgrade", { toVersionId: target.id })}
          onClose={() => setTarget(undefined)}
        >
          {active.mode === "stream"
            ? "The stream stops after its micro-batch, and goes on from the saved state."
            : "A job that is running finishes first."}
          <Card>
            <Changes from={active} to={target} />
          </Card>
        </Dialog>
      )}
    </>
  );
}
