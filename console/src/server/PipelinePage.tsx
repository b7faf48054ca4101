import { Button, Tabs, TextInput } from "@mantine/core";
import { IconPencil, IconRocket } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";

import { api, type Api, call, everyItem } from "../api/client";
import { useMay } from "../api/session";
import { setParameters, useParameter } from "../shared/address";
import { Dialog } from "../shared/Dialog";
import { capitalised } from "../shared/format";
import { IconButton } from "../shared/IconButton";
import { Facts, Page } from "../shared/Page";
import { Loaded } from "../shared/states";
import { Status, When } from "../shared/Status";
import { useFields } from "../shared/useFields";
import { Deploy } from "./Deploy";
import { JobList } from "./Jobs";
import { DECISIONS, decisionsOf, Journal, OPERATIONS, operationsOf } from "./Journal";
import { Operations } from "./Operations";
import { nextTickOf, whyOf, Removal, scheduleOf } from "./parts";
import { catalogLink, refresh, useLive } from "./queries";
import { Versions } from "./Versions";

type Version = Api["Version"];

const catalogs = (names: string[]): ReactNode =>
  names.length > 0
    ? names.map((name, index) => (
        <span key={index}>
          {index > 0 && ", "}
          <Link href={catalogLink(name)}>{name}</Link>
        </span>
      ))
    : undefined;

const factsOf = (version: Version) => ({
  Version: version.number,
  Schedule: scheduleOf(version),
  "Next tick": <When time={nextTickOf(version)} />,
  Runner: version.settings.runner,
  Reads: catalogs(Object.values(version.settings.inputCatalogs ?? {})),
  Writes: catalogs([version.settings.outputCatalog]),
  Why: capitalised(whyOf(version)) || undefined,
});

export function PipelinePage({ name }: { name: string }) {
  const [, navigate] = useLocation();
  const path = { pipeline: name };
  const pipeline = useLive(["pipeline", name], () =>
    call(api.GET("/v1/pipelines/{pipeline}", { params: { path } })),
  );
  const versions = useLive(["versions", name], () =>
    everyItem((query) => api.GET("/v1/pipelines/{pipeline}/versions", { params: { path, query } })),
  );
  const [tab, mayDeploy] = [useParameter("tab") ?? "jobs", useMay("deployer")];
  const [dialog, setDialog] = useState<"deploy" | "details">();
  const remove = () =>
    call(api.DELETE("/v1/pipelines/{pipeline}", { params: { path } })).then(() => navigate("/"));
  return (
    <Loaded query={pipeline}>
      {({ currentVersion: version, ...own }) => (
        <Page
          title={own.name}
          status={version && <Status state={version.state} />}
          about={[own.description, own.contact].filter(Boolean).join(" · ")}
          actions={
            <>
              {version && <Operations version={version} />}
              {mayDeploy && (
                <Button leftSection={<IconRocket size={15} />} onClick={() => setDialog("deploy")}>
                  New version
                </Button>
              )}
              {mayDeploy && (
                <IconButton
                  label="Edit the description"
                  icon={IconPencil}
                  onClick={() => setDialog("details")}
                />
              )}
              {mayDeploy && (
                <Removal what={own.name} remove={remove}>
                  Its versions and jobs go with it. Its catalogs and their data stay.
                </Removal>
              )}
            </>
          }
        >
          {version && <Facts facts={factsOf(version)} />}
          {version && <Remarks version={version} />}
          <Tabs
            className="grows page-tabs"
            value={tab}
            onChange={(next) => setParameters({ tab: next })}
          >
            <Tabs.List aria-label="Sides of the pipeline">
              {["jobs", "versions", "decisions", "operations"].map((one) => (
                <Tabs.Tab key={one} value={one}>
                  {capitalised(one)}
                </Tabs.Tab>
              ))}
            </Tabs.List>
            <Tabs.Panel value="jobs">
              <JobList pipeline={own.name} />
            </Tabs.Panel>
            <Tabs.Panel value="versions">
              <Loaded query={versions}>{(all) => <Versions versions={all} />}</Loaded>
            </Tabs.Panel>
            <Tabs.Panel value="decisions">
              <Journal
                noun="decisions"
                versions={versions.data}
                current={version}
                columns={DECISIONS}
                read={decisionsOf}
              />
            </Tabs.Panel>
            <Tabs.Panel value="operations">
              <Journal
                noun="operations"
                versions={versions.data}
                current={version}
                columns={OPERATIONS}
                read={operationsOf}
              />
            </Tabs.Panel>
          </Tabs>
          {dialog === "deploy" && (
            <Deploy
              pipeline={own.name}
              base={version ?? undefined}
              onClose={() => setDialog(undefined)}
            />
          )}
          {dialog === "details" && <Details pipeline={own} onClose={() => setDialog(undefined)} />}
        </Page>
      )}
    </Loaded>
  );
}

/** An operation that is under way or has failed, and the version's warnings. */
function Remarks({ version }: { version: Version }) {
  const last = useLive(["last operation", version.id], () => operationsOf(version, { limit: 1 }))
    .data?.items[0];
  return (
    <>
      {last && !last.endedAt && (
        <div className="notice" data-tone="busy" role="status">
          The {last.type} by {last.token} is under way.
        </div>
      )}
      {last?.state === "failed" && (
        <div className="notice" data-tone="bad" role="alert">
          The {last.type} by {last.token} failed: {last.message}
        </div>
      )}
      {version.warnings.map((warning) => (
        <div key={warning} className="notice" data-tone="wary">
          {warning}
        </div>
      ))}
    </>
  );
}

function Details({
  pipeline: { name, description, contact },
  onClose,
}: {
  pipeline: Api["Pipeline"];
  onClose: () => void;
}) {
  const { values, text } = useFields({ description, contact });
  const save = () =>
    call(
      api.PATCH("/v1/pipelines/{pipeline}", { params: { path: { pipeline: name } }, body: values }),
    ).then(refresh);
  return (
    <Dialog title={`About ${name}`} verb="Save" onSubmit={save} onClose={onClose}>
      <TextInput label="Description" data-autofocus {...text("description")} />
      <TextInput label="Contact" {...text("contact")} />
    </Dialog>
  );
}
