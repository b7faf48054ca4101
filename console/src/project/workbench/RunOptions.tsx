import { Checkbox, NativeSelect, Textarea, TextInput } from "@mantine/core";

import type { Api } from "../../api/client";
import { Dialog } from "../../shared/Dialog";
import { assignments, useFields } from "../../shared/useFields";
import type { Work } from "./useWork";

const RUNNERS = [
  { value: "embedded", label: "Embedded, on this machine's cores" },
  { value: "flink", label: "Apache Flink" },
  { value: "spark", label: "Apache Spark" },
  { value: "beam", label: "A Beam job server" },
  { value: "tasks", label: "Cut into tasks, and run here" },
];

const ADDRESSES: Record<string, string> = {
  flink: "HOST:PORT. Without one, a cluster starts on this machine.",
  spark: "spark://HOST:PORT. Without one, a cluster starts on this machine.",
  beam: "The job server's HOST:PORT.",
};

export function RunOptions({ work, onClose }: { work: Work; onClose: () => void }) {
  const {
    setup,
    isHop,
    path,
    analysis: { data },
  } = work;
  const declared = new Map(Object.entries(data?.parameters ?? {}));
  const given = Object.entries(setup.parameters ?? {});
  const { values, set, text, flag } = useFields({
    runner: String(setup.runner ?? (isHop ? "" : "embedded")),
    address: setup.address ?? "",
    runConfiguration: setup.runConfiguration ?? "",
    environment: setup.environment ?? "",
    fullRefresh: setup.fullRefresh ?? false,
    continuous: setup.continuous ?? false,
    parameters: Object.fromEntries(given.filter(([name]) => declared.has(name))),
    others: given
      .filter(([name]) => !declared.has(name))
      .map((pair) => pair.join("="))
      .join("\n"),
  });
  const address = ADDRESSES[values.runner];
  const configurations =
    data?.metadata[`${/\.hwf$/i.test(path) ? "workflow" : "pipeline"}-run-configuration`] ?? [];
  function apply() {
    const { others, parameters, runner, ...rest } = values;
    work.changeSetup({
      ...rest,
      runner: (runner || undefined) as Api["Setup"]["runner"],
      address: address && rest.address,
      parameters: {
        ...Object.fromEntries(Object.entries(parameters).filter(([, value]) => value)),
        ...assignments(others),
      },
    });
    return Promise.resolve();
  }
  return (
    <Dialog title="Run options" verb="Apply" onSubmit={apply} onClose={onClose}>
      <NativeSelect
        label="Runner"
        data-autofocus
        data={isHop ? [{ value: "", label: "As the run configuration says" }, ...RUNNERS] : RUNNERS}
        {...text("runner")}
      />
      {address && (
        <TextInput
          label="Address"
          description={address}
          required={values.runner === "beam"}
          {...text("address")}
        />
      )}
      {isHop ? (
        <>
          <NativeSelect
            label="Run configuration"
            description="What its engine cannot do shows among the problems."
            data={[{ value: "", label: "The project's default" }, ...configurations]}
            {...text("runConfiguration")}
          />
          <TextInput
            label="Environment"
            description="A lifecycle environment's name, or its file."
            {...text("environment")}
          />
        </>
      ) : (
        <>
          <Checkbox
            label="Full refresh"
            description="Rebuilds every table from its sources."
            {...flag("fullRefresh")}
          />
          <Checkbox
            label="Continuous"
            description="Keeps the tables up to date until it is stopped."
            {...flag("continuous")}
          />
        </>
      )}
      {[...declared].map(([name, fallback]) => (
        <TextInput
          key={name}
          label={name}
          placeholder={fallback}
          value={values.parameters[name] ?? ""}
          onChange={(event) =>
            set({ parameters: { ...values.parameters, [name]: event.target.value } })
          }
        />
      ))}
      <Textarea
        className="code-input"
        label={isHop ? "Other variables" : "Other configuration"}
        description="One NAME=value a line."
        rows={2}
        {...text("others")}
      />
    </Dialog>
  );
}
