import { Button, CopyButton, Group, NativeSelect, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Api, call, everyItem } from "../api/client";
import { actionsColumn, type Column, DataTable } from "../shared/DataTable";
import { Dialog } from "../shared/Dialog";
import { capitalised, secondsBetween } from "../shared/format";
import { Card, Page } from "../shared/Page";
import { Loaded } from "../shared/states";
import { Status, When } from "../shared/Status";
import { useFields } from "../shared/useFields";
import { Removal } from "./parts";
import { refresh, useLive } from "./queries";

const ROLES: { value: Api["Role"]; label: string }[] = [
  { value: "viewer", label: "Viewer: reads states, jobs and logs" },
  { value: "operator", label: "Operator: also sends operations and sees rows" },
  { value: "deployer", label: "Deployer: also runs code of their own on the server" },
  { value: "admin", label: "Admin: also manages tokens and takes backups" },
];

const LIFETIMES = [
  ...[1, 30, 90, 365].map((days) => ({
    value: String(days),
    label: days > 1 ? `In ${days} days` : "In a day",
  })),
  { value: "", label: "Never" },
];

const COLUMNS: Column<Api["Token"]>[] = [
  { name: "Name", cell: (token) => <b>{token.name}</b> },
  { name: "Role", cell: (token) => capitalised(token.role) },
  { name: "Created", cell: (token) => <When time={token.createdAt} /> },
  {
    name: "Expires",
    cell: ({ expiresAt }) =>
      !expiresAt ? (
        <span className="muted">Never</span>
      ) : secondsBetween(expiresAt) > 0 ? (
        <Status state="expired" />
      ) : (
        <When time={expiresAt} />
      ),
  },
  actionsColumn(({ id, name }) => (
    <Removal
      verb="Revoke"
      what={name}
      remove={() => call(api.DELETE("/v1/tokens/{token}", { params: { path: { token: id } } }))}
    >
      Whoever uses it is signed out at once.
    </Removal>
  )),
];

export function TokensPage() {
  const tokens = useLive(["tokens"], () =>
    everyItem((query) => api.GET("/v1/tokens", { params: { query } })),
  );
  const [isCreating, setCreating] = useState(false);
  const [issued, setIssued] = useState<Api["IssuedToken"]>();
  const create = tokens.data && (
    <Button leftSection={<IconPlus size={15} />} onClick={() => setCreating(true)}>
      New token
    </Button>
  );
  return (
    <Page title="Tokens" about="Who may use this server, and for what." actions={create}>
      {issued?.secret && (
        <Group className="notice" data-tone="good" role="status">
          <div className="grows">
            Copy the token <b>{issued.name}</b> now. It is shown only this once.
            <br />
            <code>{issued.secret}</code>
          </div>
          <CopyButton value={issued.secret}>
            {({ copied, copy }) => (
              <Button variant="default" onClick={copy}>
                {copied ? "Copied" : "Copy"}
              </Button>
            )}
          </CopyButton>
          <Button variant="default" onClick={() => setIssued(undefined)}>
            Done
          </Button>
        </Group>
      )}
      <Loaded query={tokens}>
        {(rows) => (
          <Card>
            <DataTable label="Tokens" columns={COLUMNS} rows={rows} keyOf={(token) => token.id} />
          </Card>
        )}
      </Loaded>
      {isCreating && <NewToken onIssue={setIssued} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function NewToken({
  onIssue,
  onClose,
}: {
  onIssue: (token: Api["IssuedToken"]) => void;
  onClose: () => void;
}) {
  const { values, text } = useFields({ name: "", role: "viewer", days: "90" });
  async function create() {
    const expiresAt = values.days
      ? new Date(Date.now() + Number(values.days) * 86_400_000).toISOString()
      : undefined;
    onIssue(
      await call(
        api.POST("/v1/tokens", {
          body: { name: values.name, role: values.role as Api["Role"], expiresAt },
        }),
      ),
    );
    await refresh();
  }
  return (
    <Dialog title="New token" verb="Create" onSubmit={create} onClose={onClose}>
      <TextInput
        label="Name"
        description="Operations are recorded under it."
        required
        data-autofocus
        {...text("name")}
      />
      <NativeSelect label="Role" data={ROLES} {...text("role")} />
      <NativeSelect label="Expires" data={LIFETIMES} {...text("days")} />
    </Dialog>
  );
}
