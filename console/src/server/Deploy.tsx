import { Checkbox, FileInput, Group, NativeSelect, Textarea, TextInput } from "@mantine/core";
import { useLocation } from "wouter";

import type { Api } from "../api/client";
import { Dialog } from "../shared/Dialog";
import { assignments, useFields } from "../shared/useFields";
import { deploy } from "./deployment";
import { pipelineLink, useRunners } from "./queries";

const SCHEDULES = [
  { value: "now", label: "Run now" },
  { value: "on-change", label: "When its inputs change" },
  { value: "cron", label: "At set times" },
  { value: "stream", label: "As a stream" },
];

type Props = { pipeline?: string; base?: Api["Version"]; onClose: () => void };

/** With a `base`, it makes another version of the pipeline, and keeps what is not changed here. */
export function Deploy({ pipeline, base, onClose }: Props) {
  const [, navigate] = useLocation();
  const runners = useRunners().data?.map((runner) => runner.name ?? "") ?? ["embedded"];
  const known = base?.settings;
  const { values, set, text, flag } = useFields({
    name: pipeline ?? "",
    zip: null as File | null,
    entry: "",
    type: String(known?.schedulerConfiguration?.type ?? "now"),
    cron: known?.schedulerConfiguration?.cron ?? "",
    timezone: known?.schedulerConfiguration?.timezone ?? "UTC",
    runner: known?.runner ?? "embedded",
    workers: String(known?.clusterConfiguration?.workers ?? 1),
    output: known?.outputCatalog ?? "",
    inputs: Object.entries(known?.inputCatalogs ?? {})
      .map((pair) => pair.join("="))
      .join("\n"),
    configuration: known?.runtimeConfiguration ?? "",
    starts: true,
  });
  async function submit() {
    const { name, zip, entry, type, cron, timezone, starts } = values;
    const keepsSchedule = type === known?.schedulerConfiguration?.type;
    const settings = {
      billingTag: known?.billingTag,
      runner: values.runner,
      outputCatalog: values.output || name,
      inputCatalogs: assignments(values.inputs),
      runtimeConfiguration: values.configuration,
      clusterConfiguration: { ...known?.clusterConfiguration, workers: Number(values.workers) },
      schedulerConfiguration: {
        ...(keepsSchedule && known?.schedulerConfiguration),
        type: type as Api["ScheduleType"],
        ...(type === "cron" && { cron, timezone }),
      },
    };
    await deploy({ name, zip, entry, settings, base, starts });
    if (!pipeline) navigate(pipelineLink(name));
  }
  return (
    <Dialog
      title={pipeline ? `New version of ${pipeline}` : "Deploy a project"}
      verb="Deploy"
      size={560}
      onSubmit={submit}
      onClose={onClose}
    >
      {!pipeline && (
        <TextInput
          label="Pipeline"
          description="A new name, or that of a pipeline which gets another version."
          required
          minLength={3}
          data-autofocus
          {...text("name")}
        />
      )}
      <Group grow align="start">
        <FileInput
          label="ZIP of the project"
          accept=".zip"
          placeholder={base ? `That of version ${base.number}` : "Choose a file"}
          value={values.zip}
          onChange={(zip) => set({ zip })}
        />
        <TextInput
          label="Entry"
          placeholder={base ? "The same" : "The only one at the top"}
          {...text("entry")}
        />
      </Group>
      <Group grow align="start">
        <NativeSelect label="Schedule" data={SCHEDULES} {...text("type")} />
        {values.type === "cron" && (
          <TextInput
            label="Times"
            placeholder="15 2 * * *"
            required
            className="code-input"
            {...text("cron")}
          />
        )}
        {values.type === "cron" && <TextInput label="Time zone" {...text("timezone")} />}
      </Group>
      <Group grow align="start">
        <NativeSelect label="Runner" data={runners} {...text("runner")} />
        <TextInput label="Workers" type="number" min={1} required {...text("workers")} />
        <TextInput label="Output catalog" placeholder={values.name} {...text("output")} />
      </Group>
      <Textarea
        className="code-input"
        label="Input catalogs"
        description="One id=catalog a line."
        autosize
        minRows={1}
        {...text("inputs")}
      />
      <Textarea
        className="code-input"
        label="Runtime configuration"
        description="One key=value a line. ${secret:NAME} is read from the server."
        autosize
        minRows={2}
        {...text("configuration")}
      />
      <Checkbox label="Activate it, or upgrade the active version to it" {...flag("starts")} />
    </Dialog>
  );
}
