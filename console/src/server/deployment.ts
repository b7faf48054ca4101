import { notifications } from "@mantine/notifications";

import { api, type Api, call, everyItem, explain } from "../api/client";
import { operate } from "./Operations";
import { filesOf, refresh, templateOf, textOf } from "./queries";

export type Deployment = {
  name: string;
  /** Without one, the new version has the package of `base`. */
  zip: File | null;
  entry: string;
  settings: Omit<Api["Settings"], "templateVersionId">;
  base?: Api["Version"];
  starts: boolean;
};

const DEFAULTS = "application.properties";

/** As `penstock deploy` finds it. */
function entryAmong(paths: string[]): string {
  for (const pattern of [/^spark-pipeline\.ya?ml$/, /^[^/]+\.hwf$/i, /^[^/]+\.hpl$/i]) {
    const [first, second] = paths.filter((path) => pattern.test(path));
    if (second) break;
    if (first) return first;
  }
  throw new Error("It is not clear what to run in this ZIP. Name its entry.");
}

/** Unless one is named, the entry stays the `earlier` one if the ZIP still has it. */
async function upload(zip: File, entry: string, earlier = "") {
  const { id } = await call(
    api.POST("/v1/packages", {
      params: { query: { name: zip.name } },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => zip,
    }),
  );
  const paths = (await filesOf(id)).map((file) => file.path);
  const defaults = paths.includes(DEFAULTS) ? await textOf(id, DEFAULTS) : "";
  return {
    packageId: id,
    entry: entry || (paths.includes(earlier) ? earlier : entryAmong(paths)),
    defaultRuntimeConfiguration: defaults.replace(/^\uFEFF/, ""),
  };
}

/** Creates whatever is missing, and then activates the new version or upgrades the active one to it. */
export async function deploy({
  name,
  zip,
  entry,
  settings,
  base,
  starts,
}: Deployment): Promise<void> {
  const known = base && (await templateOf(base)).settings;
  const source = zip
    ? { ...known, ...(await upload(zip, entry, known?.entry)) }
    : known && { ...known, entry: entry || known.entry };
  if (!source) throw new Error("Choose a ZIP of the project.");
  const [templates, catalogs, pipelines] = await Promise.all([
    everyItem((query) => api.GET("/v1/templates", { params: { query } })),
    everyItem((query) => api.GET("/v1/catalogs", { params: { query } })),
    everyItem((query) => api.GET("/v1/pipelines", { params: { query } })),
  ]);
  if (!templates.some((own) => own.name === name))
    await call(api.POST("/v1/templates", { body: { name } }));
  const mode = settings.schedulerConfiguration?.type === "stream" ? "stream" : "batch";
  const template = await call(
    api.POST("/v1/templates/{template}/versions", {
      params: { path: { template: name } },
      body: { ...source, mode, inputIds: Object.keys(settings.inputCatalogs ?? {}) },
    }),
  );
  const pipeline = pipelines.find((own) => own.name === name);
  if (!pipeline) await call(api.POST("/v1/pipelines", { body: { name } }));
  if (!catalogs.some((own) => own.name === settings.outputCatalog)) {
    await call(api.POST("/v1/catalogs", { body: { name: settings.outputCatalog, writer: name } }));
  }
  const version = await call(
    api.POST("/v1/pipelines/{pipeline}/versions", {
      params: { path: { pipeline: name } },
      body: { ...settings, templateVersionId: template.id },
    }),
  );
  const active = pipeline?.currentVersion?.state === "ready" ? undefined : pipeline?.currentVersion;
  try {
    if (starts && active) await operate(active, "upgrade", { toVersionId: version.id });
    else if (starts) await operate(version, "activate");
  } catch (error) {
    // Another try would create the same version again.
    notifications.show({
      color: "red",
      title: `Version ${version.number} was created, but not started`,
      message: explain(error as Error),
      autoClose: false,
    });
  }
  await refresh();
}
