import { NativeSelect, TextInput } from "@mantine/core";
import { useLocation } from "wouter";

import { queries } from "../api/queries";
import { Dialog } from "../shared/Dialog";
import { useFields } from "../shared/useFields";
import { fileLink, PROJECT } from "./queries";
import { createFile } from "./saving";

const KINDS = [
  { value: ".hpl", label: "Pipeline" },
  { value: ".hwf", label: "Workflow" },
  { value: ".sql", label: "SQL file" },
];

export function NewFile({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const { values, text } = useFields({ name: "", ending: ".hpl" });
  async function create() {
    const name = values.name.trim();
    const path = KINDS.some((kind) => name.endsWith(kind.value)) ? name : name + values.ending;
    await createFile(path);
    await queries.invalidateQueries({ queryKey: PROJECT });
    navigate(fileLink(path));
  }
  return (
    <Dialog title="New file" verb="Create" onSubmit={create} onClose={onClose}>
      <TextInput
        label="Name"
        description="It may start with folders, as in sales/orders."
        required
        data-autofocus
        {...text("name")}
      />
      <NativeSelect label="Kind" data={KINDS} {...text("ending")} />
    </Dialog>
  );
}
