import { Button, TextInput } from "@mantine/core";
import { IconPlus, IconStack2 } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "wouter";

import { api, type Api, call } from "../api/client";
import { useMay } from "../api/session";
import { type Column, DataTable } from "../shared/DataTable";
import { Dialog } from "../shared/Dialog";
import { Card, Page } from "../shared/Page";
import { Empty, Loaded } from "../shared/states";
import { When } from "../shared/Status";
import { useFields } from "../shared/useFields";
import { Lineage } from "./Lineage";
import { catalogLink, pipelineLink, refresh, useCatalogs } from "./queries";

export const writerOf = ({ writer }: Api["Catalog"]) =>
  writer === "external" ? (
    <span className="muted">Another tool</span>
  ) : (
    <Link href={pipelineLink(writer)}>{writer}</Link>
  );

const COLUMNS: Column<Api["Catalog"]>[] = [
  {
    name: "Catalog",
    cell: ({ name }) => (
      <Link href={catalogLink(name)}>
        <b>{name}</b>
      </Link>
    ),
  },
  { name: "Written by", cell: writerOf },
  { name: "Layers", cell: (own) => Object.keys(own.layers).join(", ") || "–" },
  { name: "Latest version", isNumeric: true, cell: (own) => own.latestVersion ?? "–" },
  { name: "Created", cell: (own) => <When time={own.createdAt} /> },
];

export function CatalogsPage() {
  const catalogs = useCatalogs();
  const [isCreating, setCreating] = useState(false);
  const create = useMay("deployer") && (
    <Button leftSection={<IconPlus size={15} />} onClick={() => setCreating(true)}>
      Add a catalog
    </Button>
  );
  return (
    <Page
      title="Catalogs"
      about="Folders of Delta tables, and the pipelines between them."
      actions={create}
    >
      <Loaded query={catalogs}>
        {(all) =>
          all.length === 0 ? (
            <Card grows>
              <Empty icon={IconStack2} title="No catalogs">
                A pipeline gets one when it is deployed. Add one for tables that another tool
                writes.
              </Empty>
            </Card>
          ) : (
            <>
              <Lineage />
              <Card>
                <DataTable
                  label="Catalogs"
                  columns={COLUMNS}
                  rows={all.toSorted((a, b) => a.name.localeCompare(b.name))}
                />
              </Card>
            </>
          )
        }
      </Loaded>
      {isCreating && <NewCatalog onClose={() => setCreating(false)} />}
    </Page>
  );
}

function NewCatalog({ onClose }: { onClose: () => void }) {
  const { values, text } = useFields({ name: "", location: "", stream: "", volatile: "" });
  function create() {
    const kinds = ["stream", "volatile"] as const;
    const layers = kinds.flatMap((kind) =>
      values[kind]
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((layer) => [layer, kind] as const),
    );
    return call(
      api.POST("/v1/catalogs", {
        body: {
          name: values.name,
          location: values.location || undefined,
          layers: Object.fromEntries(layers),
        },
      }),
    ).then(refresh);
  }
  return (
    <Dialog
      title="Add a catalog that another tool writes"
      verb="Add"
      onSubmit={create}
      onClose={onClose}
    >
      <TextInput label="Name" required data-autofocus {...text("name")} />
      <TextInput
        label="Location"
        description="A folder on the server, with one Delta table for each layer."
        {...text("location")}
      />
      <TextInput
        label="Stream layers"
        description="A stream job follows each new version of these."
        {...text("stream")}
      />
      <TextInput
        label="Volatile layers"
        description="These are read as they are, and start no job."
        {...text("volatile")}
      />
    </Dialog>
  );
}
