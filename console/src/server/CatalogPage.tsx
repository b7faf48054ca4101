import { Button, NativeSelect } from "@mantine/core";
import { IconLock, IconTableOff } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useLocation } from "wouter";

import { api, type Api, call } from "../api/client";
import { useMay } from "../api/session";
import { link, setParameters, useParameter } from "../shared/address";
import type { Column } from "../shared/DataTable";
import { Dialog } from "../shared/Dialog";
import { Card, Page } from "../shared/Page";
import { extentOf, RowLimit, RowsGrid } from "../shared/RowsGrid";
import { Empty, Loaded } from "../shared/states";
import { When } from "../shared/Status";
import { writerOf } from "./CatalogsPage";
import { shortId } from "./Jobs";
import { Lineage } from "./Lineage";
import { PagedTable, ROW_HEIGHT } from "./PagedTable";
import { Removal } from "./parts";
import { catalogLink, jobLink, refresh, useFixed, useLive, usePaged } from "./queries";

const versionLink = (catalog: string, version: number) => link(catalogLink(catalog), { version });

const VERSIONS: Column<Api["CatalogVersion"]>[] = [
  {
    name: "Version",
    width: 90,
    cell: ({ catalog, number }) => (
      <Link href={versionLink(catalog, number)}>
        <b>{number}</b>
      </Link>
    ),
  },
  { name: "Published", width: 130, cell: (own) => <When time={own.createdAt} /> },
  {
    name: "Job",
    width: 110,
    cell: ({ jobId }) =>
      jobId ? (
        <Link href={jobLink(jobId)}>
          <code>{shortId(jobId)}</code>
        </Link>
      ) : (
        "–"
      ),
  },
  {
    name: "Layers",
    cell: (own) =>
      Object.entries(own.layers)
        .map(([name, layer]) => `${name} @${layer.version}`)
        .join(", "),
  },
  {
    name: "Built from",
    cell: (own) =>
      own.dependencies.map(({ catalog, version }, index) => (
        <span key={index}>
          {index > 0 && ", "}
          <Link href={versionLink(catalog, version)}>
            {catalog} {version}
          </Link>
        </span>
      )),
  },
];

export function CatalogPage({ name }: { name: string }) {
  const [, navigate] = useLocation();
  const path = { catalog: name };
  const catalog = useLive(["catalog", name], () =>
    call(api.GET("/v1/catalogs/{catalog}", { params: { path } })),
  );
  const versions = usePaged(["catalog versions", name], (query) =>
    call(api.GET("/v1/catalogs/{catalog}/versions", { params: { path, query } })),
  );
  const [isAdopting, setAdopting] = useState(false);
  const remove = () =>
    call(api.DELETE("/v1/catalogs/{catalog}", { params: { path } })).then(() =>
      navigate("/catalogs"),
    );
  const adopt = () =>
    call(api.POST("/v1/catalogs/{catalog}/versions", { params: { path } })).then(refresh);
  const actions = useMay("deployer") && (
    <>
      <Button variant="default" onClick={() => setAdopting(true)}>
        Adopt the tables
      </Button>
      <Removal what={name} remove={remove}>
        Only its record goes. Its tables stay where they are.
      </Removal>
    </>
  );
  return (
    <Loaded query={catalog}>
      {(own) => (
        <Page
          title={own.name}
          about={
            <>
              Written by {own.writer === "external" ? "another tool" : writerOf(own)}, in{" "}
              <code>{own.location}</code>
            </>
          }
          actions={actions}
        >
          <Lineage around={own.name} />
          <Card height={400}>
            <LayerRows key={String(typeof own.latestVersion)} catalog={own} />
          </Card>
          <Card
            title="Versions"
            height={Math.min(400, Math.max(200, 84 + ROW_HEIGHT * (versions.data?.length ?? 0)))}
          >
            <PagedTable label="Versions" columns={VERSIONS} list={versions}>
              <Empty icon={IconTableOff} title="No versions yet" />
            </PagedTable>
          </Card>
          {isAdopting && (
            <Dialog
              title={`Adopt the tables of ${own.name}`}
              verb="Adopt"
              onSubmit={adopt}
              onClose={() => setAdopting(false)}
            >
              The tables, as they are on disk, become the next version. If a pipeline writes them,
              its next job reprocesses its inputs.
            </Dialog>
          )}
        </Page>
      )}
    </Loaded>
  );
}

function LayerRows({
  catalog: { name: catalog, layers, latestVersion },
}: {
  catalog: Api["Catalog"];
}) {
  const [limit, setLimit] = useState(1000);
  // Rows that are being read do not change with each publication of a stream.
  const [opened] = useState(latestVersion ?? undefined);
  const [wantedVersion, wantedLayer, mayRead] = [
    useParameter("version"),
    useParameter("layer"),
    useMay("operator"),
  ];
  const version = wantedVersion === undefined ? opened : Number(wantedVersion);
  const pinned = useFixed(
    ["catalog version", catalog, version],
    () =>
      call(
        api.GET("/v1/catalogs/{catalog}/versions/{number}", {
          params: { path: { catalog, number: String(version) } },
        }),
      ),
    version !== undefined,
  );
  const names = [
    ...Object.keys(pinned.data?.layers ?? {}),
    ...Object.keys(layers).filter((own) => layers[own] === "volatile"),
  ];
  const layer = names.find((own) => own === wantedLayer) ?? names[0];
  const rows = useQuery({
    queryKey: ["rows", catalog, layer, version, limit],
    queryFn: () =>
      call(
        api.GET("/v1/catalogs/{catalog}/layers/{layer}/rows", {
          params: { path: { catalog, layer: layer ?? "" }, query: { version, limit } },
        }),
      ),
    enabled: mayRead && layer !== undefined,
    refetchOnWindowFocus: false,
  });
  if (!mayRead)
    return (
      <Empty icon={IconLock} title="Rows are not shown">
        A look at a table's rows needs the role operator.
      </Empty>
    );
  if (!layer) {
    const empty = (
      <Empty icon={IconTableOff} title="No tables yet">
        They show once a version has been published or adopted.
      </Empty>
    );
    return version === undefined ? empty : <Loaded query={pinned}>{() => empty}</Loaded>;
  }
  return (
    <>
      <div className="bar">
        <NativeSelect
          aria-label="Layer"
          data={names}
          value={layer}
          onChange={(event) => setParameters({ layer: event.target.value })}
        />
        <span className="muted grows">
          {rows.data && extentOf(rows.data, limit)}{" "}
          {layers[layer] === "volatile" ? "as it is now" : `at version ${version}`}
        </span>
        {version !== latestVersion && typeof latestVersion === "number" && (
          <Button variant="default" onClick={() => setParameters({ version: latestVersion })}>
            Show version {latestVersion}
          </Button>
        )}
        <RowLimit value={limit} onChange={setLimit} />
      </div>
      <Loaded query={rows}>{(data) => <RowsGrid rows={data} />}</Loaded>
    </>
  );
}
