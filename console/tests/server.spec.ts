import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { button, cellsOf, look, node, type Penstock, test } from "./fixtures";
import { pipeline, step } from "./hop";

const YEARLY = "0 3 1 1 *";

async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await button(page, "Sign in").click();
}

async function serve(page: Page, penstock: Penstock): Promise<string> {
  await page.goto(await penstock.start("serve", "--units", "4"));
  return penstock.read("../data/admin-token").trim();
}

const confirm = (page: Page, verb: string) => button(page.getByRole("dialog"), verb).click();
const state = (page: Page) => page.locator("h1 + .status");

/** A project that reads the catalog `shop`. */
function writeReader(penstock: Penstock, name: string, query: string): void {
  penstock.write({
    [`${name}/spark-pipeline.yml`]: `name: ${name}\nstorage: file:///unused\nlibraries:\n  - glob:\n      include: flows.sql\n`,
    [`${name}/flows.sql`]: query,
    [`${name}/pipeline-config.conf`]: `pipeline.config { output-catalog.hrn = "${name}", input-catalogs.shop.hrn = "shop" }`,
  });
}

test("a project is deployed, run, paused, resumed, upgraded and rolled back", async ({
  page,
  penstock,
}) => {
  const token = await serve(page, penstock);
  await signIn(page, "wrong");
  await expect(page.getByText("This token is unknown")).toBeVisible();
  await look(page, "sign-in");
  await signIn(page, token);
  await expect(page.getByText("Nothing is deployed yet")).toBeVisible();
  await look(page, "overview-empty");

  penstock.copyExample("shop", "shop");
  execFileSync(
    "python3",
    ["-m", "zipfile", "-c", "../shop.zip", "spark-pipeline.yml", "transformations", "data"],
    { cwd: join(penstock.home, "shop") },
  );
  await button(page, "Deploy").click();
  await page.getByRole("textbox", { name: "Pipeline" }).fill("shop");
  await page.locator("input[type=file]").setInputFiles(join(penstock.home, "shop.zip"));
  await page.getByLabel("Schedule").selectOption("cron");
  await page.getByLabel("Times").fill(YEARLY);
  await look(page, "deploy");
  await confirm(page, "Deploy");
  await expect(state(page)).toHaveText("Scheduled");
  await button(page, "Run now").click();
  await confirm(page, "Run now");
  await expect(page.getByRole("table", { name: "Jobs" })).toContainText("Completed");

  await button(page, "Pause").click();
  await expect(state(page)).toHaveText("Paused");
  expect(penstock.run("pipeline", "list")).toContain("paused");
  await button(page, "Resume").click();
  await expect(state(page)).toHaveText("Scheduled");
  await look(page, "server-pipeline");

  penstock.replace("shop/transformations/revenue.sql", "sum(amount)", "max(amount)");
  penstock.run("deploy", "shop", "--schedule", YEARLY, "--set", "region=north", "--wait");
  await page.getByRole("tab", { name: "Versions" }).click();
  const states = async () =>
    (await cellsOf(page, "Versions")()).map((row) => row.slice(0, 2).join(" "));
  await expect.poll(states).toEqual(["2 Scheduled", "1 Ready"]);
  await expect
    .poll(cellsOf(page, "Changed settings"))
    .toEqual([["runtimeConfiguration.region", "not set", "north"]]);
  await expect(page.getByLabel("Changes to transformations/revenue.sql")).toContainText(
    /-SELECT.*sum\(amount\).*\+SELECT.*max\(amount\)/,
  );
  await look(page, "versions");
  await button(page, "Roll back to version 1").click();
  await confirm(page, "Roll back");
  await expect.poll(states).toEqual(["2 Ready", "1 Scheduled"]);
  await button(page, "Upgrade to version 2").click();
  await confirm(page, "Upgrade");
  await expect.poll(states).toEqual(["2 Scheduled", "1 Ready"]);

  await page.getByRole("tab", { name: "Operations" }).click();
  await page.getByLabel("Version", { exact: true }).selectOption("1");
  await expect
    .poll(async () => (await cellsOf(page, "Operations")()).map(([kind]) => kind))
    .toEqual(["Upgrade", "Upgrade", "Resume", "Pause", "Trigger", "Activate"]);
  await look(page, "operations");
  await page.getByRole("tab", { name: "Decisions" }).click();
  await expect(page.getByRole("table", { name: "Decisions" })).toContainText("Job started");
  await look(page, "decisions");
});

test("a new version keeps its entry, and is created once although it cannot start", async ({
  page,
  penstock,
  expectedStatuses,
}) => {
  expectedStatuses.push(409);
  await signIn(page, await serve(page, penstock));
  const rows = pipeline([step("rows", "RowGenerator", [96, 96], { limit: 1 })], []);
  penstock.write({ "two/other.hpl": rows, "two/jobs/main.hpl": rows });
  penstock.run("deploy", "two", "--entry", "jobs/main.hpl", "--schedule", YEARLY);
  execFileSync("python3", ["-m", "zipfile", "-c", "../two.zip", "other.hpl", "jobs"], {
    cwd: join(penstock.home, "two"),
  });
  await page.getByRole("link", { name: "two" }).click();
  await button(page, "New version").click();
  await page.locator("input[type=file]").setInputFiles(join(penstock.home, "two.zip"));
  await page.getByLabel("Output catalog").fill("elsewhere");
  await confirm(page, "Deploy");
  await expect(page.getByText("Version 2 was created, but not started")).toBeVisible();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.getByRole("tab", { name: "Versions" }).click();
  await expect
    .poll(cellsOf(page, "Changed settings"))
    .toEqual([["outputCatalog", "two", "elsewhere"]]);
});

test("jobs show their graph, metrics, catalog versions and live log, and catalogs their lineage and rows", async ({
  page,
  penstock,
}) => {
  await signIn(page, await serve(page, penstock));
  penstock.copyExample("shop", "shop");
  writeReader(
    penstock,
    "report",
    "CREATE MATERIALIZED VIEW best AS SELECT country, revenue FROM shop.revenue WHERE revenue > 100;",
  );
  writeReader(
    penstock,
    "audit",
    "CREATE MATERIALIZED VIEW ratios AS SELECT 1 / (orders - 2) AS ratio FROM shop.revenue;",
  );
  penstock.run("deploy", "shop", "--schedule", YEARLY);
  penstock.run("version", "trigger", "shop", "--wait");
  penstock.run("deploy", "report", "--schedule", "on-change", "--wait");
  penstock.run("deploy", "audit", "--schedule", "on-change", "--max-restarts", "0");
  penstock.copyExample("shop", "live");
  penstock.replace(
    "live/transformations/orders.sql",
    "'data/orders'",
    `'${penstock.home}/live/data/orders'`,
  );
  penstock.run("deploy", "live", "--name", "live", "--schedule", "stream");
  await expect(page.getByRole("row", { name: /^audit/ })).toContainText(
    "the last job failed on these inputs",
  );
  await expect(page.getByRole("row", { name: /^live/ })).toContainText("Running");
  await look(page, "overview");

  await page
    .getByRole("row", { name: /^live/ })
    .getByRole("link", { name: /^running/ })
    .click();
  const log = page.getByRole("log");
  await expect(log).toContainText("published version 0");
  penstock.write({
    "live/data/orders/more.csv": "order_id,customer_id,ordered_on,amount\n99,1,2026-03-02,5.00\n",
  });
  await expect(log).toContainText("published version 1");
  await expect(node(page, "orders")).toContainText("5 rows");
  await expect(page.getByRole("img", { name: /^Time of a batch/ })).toBeVisible();
  await page.setViewportSize({ width: 1440, height: 1500 });
  await look(page, "job-stream");
  await page.setViewportSize({ width: 1440, height: 900 });
  await page.getByLabel("Search the log").fill("published version");
  await expect(log.locator("time")).toHaveCount(2);
  await button(page, "Cancel").click();
  await confirm(page, "Cancel the job");
  await expect(state(page)).toHaveText("Canceled");

  await page.getByRole("link", { name: "Jobs" }).click();
  await expect.poll(cellsOf(page, "Jobs")).toHaveLength(4);
  await look(page, "jobs");
  await page.getByLabel("State").selectOption("failed");
  await expect.poll(cellsOf(page, "Jobs")).toHaveLength(1);
  await page.getByRole("table", { name: "Jobs" }).getByRole("link").first().click();
  await expect(node(page, "ratios")).toHaveAccessibleName(/has an error/);
  await expect
    .poll(cellsOf(page, "Catalog versions"))
    .toContainEqual(["Input shop", "shop", "0", "Reprocess"]);
  await look(page, "job-failed");

  await page.getByRole("link", { name: "Catalogs" }).click();
  await expect(page.getByLabel("batch hop from shop to report")).toBeAttached();
  await look(page, "catalogs");
  await node(page, "report").click();
  await expect.poll(cellsOf(page, "Rows")).toEqual([["1", "PT", "173.10"]]);
  await expect(node(page, "audit")).toHaveCount(0);
  await page.getByRole("link", { name: "shop 0" }).click();
  await page.getByLabel("Layer").selectOption("orders");
  await expect.poll(cellsOf(page, "Rows")).toHaveLength(4);
  await page.setViewportSize({ width: 1440, height: 1060 });
  await look(page, "catalog");
  await page.setViewportSize({ width: 1440, height: 900 });
  await page.getByRole("link", { name: "Usage" }).click();
  await expect.poll(cellsOf(page, "Usage")).toHaveLength(1);
  await look(page, "usage");
});

test("a viewer sees states but cannot operate, and a revoked token is signed out", async ({
  page,
  penstock,
  expectedStatuses,
}) => {
  await signIn(page, await serve(page, penstock));
  penstock.copyExample("shop", "shop");
  penstock.run("deploy", "shop", "--schedule", YEARLY);
  await page.getByRole("link", { name: "Tokens" }).click();
  await button(page, "New token").click();
  await page.getByRole("textbox", { name: "Name" }).fill("dashboard");
  await confirm(page, "Create");
  const secret = await page.getByText(/^pst_/).innerText();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await look(page, "tokens");
  await button(page, "Sign out").click();

  await signIn(page, secret);
  await expect(page.getByRole("row", { name: /^shop/ })).toContainText("Scheduled");
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await expect(page.getByRole("link", { name: "Tokens" })).toHaveCount(0);
  await page.getByRole("link", { name: "shop" }).click();
  await page.getByRole("tab", { name: "Versions" }).click();
  await expect.poll(cellsOf(page, "Versions")).toHaveLength(1);
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await look(page, "viewer");
  const pause = await page.request.post(
    new URL("/v1/pipelines/shop/versions/1/operations/pause", page.url()).href,
  );
  expect(pause.status()).toBe(403);
  await page.getByRole("link", { name: "shop" }).click();
  await expect(page.getByText("needs the role operator")).toBeVisible();

  expectedStatuses.push(401);
  penstock.run("token", "delete", "dashboard");
  await expect(button(page, "Sign in")).toBeVisible();
});
