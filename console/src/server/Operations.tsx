import { Button, Checkbox, Textarea } from "@mantine/core";
import {
  type Icon,
  IconBolt,
  IconPlayerPause,
  IconPlayerPlay,
  IconPlayerStop,
  IconPower,
} from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { useMay } from "../api/session";
import { Dialog } from "../shared/Dialog";
import { IconButton } from "../shared/IconButton";
import { useFields } from "../shared/useFields";
import { pathOf, refresh } from "./queries";

type Kind = Exclude<Api["OperationType"], "upgrade">;
type Version = Api["Version"];

const KINDS: Record<Kind, { label: string; icon: Icon; effect?: string }> = {
  activate: {
    label: "Activate",
    icon: IconPlayerPlay,
    effect: "Its schedule starts. A Run Now runs once, on the newest consistent inputs.",
  },
  trigger: {
    label: "Run now",
    icon: IconBolt,
    effect: "A job starts at once, outside the schedule.",
  },
  pause: { label: "Pause", icon: IconPlayerPause },
  resume: { label: "Resume", icon: IconPlayerPlay },
  deactivate: {
    label: "Deactivate",
    icon: IconPower,
    effect: "Its schedule ends. No job starts until it is activated again.",
  },
  cancel: {
    label: "Cancel",
    icon: IconPlayerStop,
    effect: "Its job stops, and publishes nothing more.",
  },
};

export const runsOnce = ({ progress, settings }: Version): boolean =>
  Boolean(progress.runsOnce) || (settings.schedulerConfiguration?.type ?? "now") === "now";

function kindsFor(version: Version): Kind[] {
  const pause: Kind[] = runsOnce(version) ? [] : ["pause"];
  const trigger: Kind[] = version.mode === "batch" ? ["trigger"] : [];
  const all: Record<Api["VersionState"], Kind[]> = {
    ready: ["activate"],
    scheduled: [...trigger, ...pause, "deactivate"],
    running: [...pause, "cancel"],
    paused: ["resume", "cancel"],
  };
  return all[version.state];
}

export async function operate(
  version: Version,
  kind: Api["OperationType"],
  body: Api["Arguments"] = {},
): Promise<void> {
  const params = { path: pathOf(version) };
  const needsInputs =
    kind === "activate" &&
    runsOnce(version) &&
    Object.keys(version.settings.inputCatalogs ?? {}).length > 0;
  const catalogVersions = needsInputs
    ? await call(api.GET("/v1/pipelines/{pipeline}/versions/{version}/inputs", { params }))
    : undefined;
  await call(
    api.POST(`/v1/pipelines/{pipeline}/versions/{version}/operations/${kind}`, {
      params,
      body: { ...body, catalogVersions },
    }),
  );
  await refresh();
}

/** Those that the version's state and the caller's role allow. */
export function Operations({ version, compact }: { version: Version; compact?: boolean }) {
  const [asked, setAsked] = useState<Kind>();
  const atOnce = useMutation({
    mutationFn: (kind: Kind) => operate(version, kind),
    meta: { failure: "The operation was refused" },
  });
  if (!useMay("operator")) return null;
  return (
    <>
      {kindsFor(version).map((kind) => {
        const { label, icon: Picture, effect } = KINDS[kind];
        const onClick = () => (effect ? setAsked(kind) : atOnce.mutate(kind));
        if (compact)
          return (
            <IconButton
              key={kind}
              label={`${label} ${version.pipeline}`}
              icon={Picture}
              onClick={onClick}
            />
          );
        return (
          <Button
            key={kind}
            variant="default"
            leftSection={<Picture size={15} />}
            loading={atOnce.isPending && atOnce.variables === kind}
            onClick={onClick}
          >
            {label}
          </Button>
        );
      })}
      {asked && (
        <OperationDialog version={version} kind={asked} onClose={() => setAsked(undefined)} />
      )}
    </>
  );
}

function OperationDialog({
  version,
  kind,
  onClose,
}: {
  version: Version;
  kind: Kind;
  onClose: () => void;
}) {
  const { values, text, flag } = useFields({
    fullRefresh: false,
    allowInconsistent: false,
    force: false,
    runtimeConfiguration: "",
  });
  const { label, effect } = KINDS[kind];
  const isOneJob = kind === "trigger" || (kind === "activate" && runsOnce(version));
  const mayConfigure = useMay("deployer");
  const send = () =>
    operate(version, kind, {
      ...values,
      runtimeConfiguration: values.runtimeConfiguration || undefined,
    });
  return (
    <Dialog
      title={`${label}: ${version.pipeline}, version ${version.number}`}
      verb={kind === "cancel" ? "Cancel the job" : label}
      isDangerous={kind === "cancel"}
      onSubmit={send}
      onClose={onClose}
    >
      {effect}
      {(kind === "activate" || kind === "trigger") && (
        <Checkbox
          label="Full refresh"
          description="Rebuilds the output from all rows."
          {...flag("fullRefresh")}
        />
      )}
      {kind === "trigger" && (
        <Checkbox
          label="Allow inconsistent inputs"
          description="Takes each input's newest version, even if they disagree."
          {...flag("allowInconsistent")}
        />
      )}
      {isOneJob && mayConfigure && (
        <Textarea
          className="code-input"
          label="Runtime configuration"
          description="For this job only. One key=value a line."
          rows={3}
          {...text("runtimeConfiguration")}
        />
      )}
      {kind === "cancel" && (
        <Checkbox
          label="Force"
          description="Does not wait for a cluster to confirm that the job has stopped."
          {...flag("force")}
        />
      )}
    </Dialog>
  );
}
