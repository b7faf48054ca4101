import { expect } from "@playwright/test";

import { button, cellsOf, inspector, look, node, type Penstock, runState, test } from "./fixtures";
import { each, hop, pipeline, step, tags, workflow } from "./hop";

const MARKUP = "<img src=x onerror=alert(1)>";
const ESCAPED = MARKUP.replace("<", "&lt;");

/** A pipeline with every kind of hop, one that cannot run, and a workflow. */
function writeProject(penstock: Penstock): void {
  penstock.copyExample("orders");
  const fields = each("field", [
    { name: "id", type: "Integer" },
    { name: "text", type: "String" },
  ]);
  const data = [
    "<item>1</item><item>7</item>",
    `<item>2</item><item>${ESCAPED}</item>`,
    "<item>3</item><item/>",
  ]
    .map((line) => tags({ line }))
    .join("");
  const condition = tags({ leftvalue: "text", function: "IS NOT NULL" });
  const steps = [
    step("rows", "DataGrid", [96, 208], { fields, data }),
    step("has text", "FilterRows", [240, 208], {
      send_true_to: "as number",
      send_false_to: "blank",
      compare: tags({ condition }),
    }),
    step("as number", "SelectValues", [384, 144], {
      fields: tags({ meta: tags({ name: "text", type: "Integer" }) }),
    }),
    step("blank", "Dummy", [384, 304]),
    step("numbers", "Dummy", [544, 144]),
    step(ESCAPED, "Dummy", [544, 256]),
    step("unused", "Dummy", [688, 144]),
  ];
  const hops = [
    hop("rows", "has text"),
    hop("has text", "as number"),
    hop("has text", "blank"),
    hop("as number", "numbers"),
    hop("as number", ESCAPED),
    hop("numbers", "unused", { enabled: "N" }),
  ];
  penstock.write({
    "routes.hpl": pipeline(steps, hops, {
      transform_error_handling: each("error", [
        { source_transform: "as number", target_transform: ESCAPED, is_enabled: "Y" },
      ]),
      notepads: each("notepad", [
        { note: `Rows that are no numbers take the error hop.\n${ESCAPED}`, xloc: 96, yloc: 80 },
      ]),
    }),
    "legacy/java.hpl": pipeline([step("custom", "UserDefinedJavaClass", [96, 96])], []),
    "nightly.hwf": workflow(
      [
        step("Start", "SPECIAL", [96, 144]),
        step("load orders", "PIPELINE", [256, 144], {
          filename: "${PROJECT_HOME}/orders.hpl",
          run_configuration: "local",
          wait_until_finished: "Y",
        }),
        step("done", "SUCCESS", [432, 96]),
        step("give up", "ABORT", [432, 208]),
      ],
      [
        hop("Start", "load orders", { unconditional: "Y" }),
        hop("load orders", "done", { evaluation: "Y" }),
        hop("load orders", "give up", { evaluation: "N" }),
      ],
    ),
  });
}

test("files show their checks, hops their kinds, and users' text stays text", async ({
  page,
  penstock,
  expectedStatuses,
}) => {
  writeProject(penstock);
  await page.goto(await penstock.ui());
  await expect
    .poll(cellsOf(page, "Files"))
    .toContainEqual([
      "legacy/java.hpl",
      "Pipeline",
      "1 error",
      "custom: the transform UserDefinedJavaClass is not implemented",
    ]);
  expect(await cellsOf(page, "Files")()).toContainEqual(["orders.hpl", "Pipeline", "Can run", ""]);
  await look(page, "project");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("routes");
  await page.keyboard.press("Enter");
  for (const name of [
    "main hop from rows",
    "true hop from has text",
    "false hop from has text",
    "error hop from as number",
    "disabled hop from numbers",
  ]) {
    await expect(page.getByLabel(name)).toBeAttached();
  }
  await node(page, "rows").click();
  await expect.poll(cellsOf(page, "Rows")).toEqual([
    ["1", "1", "7"],
    ["2", "2", MARKUP],
    ["3", "3", "null"],
  ]);
  await expect(page.getByRole("columnheader", { name: /text/ })).toContainText("2 distinct1 null");
  await expect(page.locator(".note")).toContainText(MARKUP);
  await expect(page.locator("main img")).toHaveCount(0);
  await look(page, "hops");

  expectedStatuses.push(404);
  await page.goto(new URL("/edit?file=gone.hpl", page.url()).href);
  await expect(page.getByText("There is no file 'gone.hpl'")).toBeVisible();
  await look(page, "not-found");
});

test("a node shows its rows and where its fields come from, and has a link", async ({
  page,
  penstock,
}) => {
  penstock.copyExample("orders");
  await page.goto(await penstock.ui("orders.hpl"));
  await expect(page.getByLabel("info hop from customers to add country")).toBeAttached();
  await look(page, "pipeline");
  await node(page, "largest first").click();
  const expected = penstock
    .run("preview", "orders.hpl", "--at", "largest first", "--format", "csv")
    .trim()
    .split("\n")
    .slice(1);
  await expect
    .poll(async () => (await cellsOf(page, "Rows")()).map((row) => row.slice(1).join()))
    .toEqual(expected);
  expect(() => penstock.read("out/revenue.csv")).toThrow("ENOENT");

  await node(page, "add country").click();
  await page.getByRole("tab", { name: "Fields" }).click();
  await page.reload();
  await expect.poll(cellsOf(page, "Out")).toEqual(
    expect.arrayContaining([
      ["order_id", "Integer", "orders"],
      ["amount", "Number", "add amount"],
    ]),
  );
  await expect(page.getByRole("img", { name: /^From 2026-01-05 to/ })).toBeVisible();
  await look(page, "preview");
});

test("a failing run points at its node and its row", async ({ page, penstock }) => {
  penstock.copyExample("orders");
  penstock.replace("data/orders.csv", "shipped,10,", "shipped,ten,");
  await page.goto(await penstock.ui("orders.hpl"));
  await button(page, "Run").click();
  await expect(runState(page)).toContainText("Failed");
  await expect(node(page, "orders")).toHaveAccessibleName(/has an error/);
  const problems = page.getByRole("tabpanel", { name: "Problems" });
  await expect(problems).toContainText("data/orders.csv, line 3");
  await expect(problems).toContainText('"ten"');
  await button(problems, "orders").click();
  await expect(inspector(page).getByRole("heading")).toHaveText("orders");
  await look(page, "run-failed");
});

test("counters move while it runs, it stops, and it takes parameters and another runner", async ({
  page,
  penstock,
}) => {
  const steps = [
    step("rows", "RowGenerator", [96, 96], { limit: "${ROWS}" }),
    step("number", "Sequence", [240, 96], {
      valuename: "id",
      use_counter: "Y",
      start_at: 1,
      increment_by: 1,
      max_value: 999999999999,
    }),
    step("digest", "CheckSum", [384, 96], {
      checksumtype: "SHA-512",
      resultfieldName: "digest",
      resultType: "hexadecimal",
      fields: each("field", [{ name: "id" }]),
    }),
    step("shout", "StringOperations", [528, 96], {
      fields: each("field", [{ in_stream_name: "digest", lower_upper: "upper" }]),
    }),
    step("end", "Dummy", [672, 96]),
  ];
  const info = tags({
    parameters: each("parameter", [{ name: "ROWS", default_value: 99999999999 }]),
  });
  penstock.write({
    "long.hpl": pipeline(
      steps,
      [hop("rows", "number"), hop("number", "digest"), hop("digest", "shout"), hop("shout", "end")],
      { info },
    ),
  });
  await page.goto(await penstock.ui("long.hpl"));
  await button(page, "Run").click();
  await expect(node(page, "end")).toContainText("/s");
  await page.reload();
  await expect(node(page, "end")).not.toHaveText(
    await node(page, "end")
      .innerText()
      .then((text) => text.replaceAll("\n", "")),
  );
  await expect(page.getByText("slowest")).toHaveCount(1);
  await expect(node(page, "rows")).not.toContainText("slowest");
  await look(page, "running");
  await button(page, "Stop").click();
  await expect(runState(page)).toContainText("Canceled");

  await page.getByRole("button", { name: "Run options" }).click();
  await page.getByRole("combobox", { name: "Runner" }).selectOption("tasks");
  await page.getByLabel("ROWS", { exact: true }).fill("1234");
  await look(page, "run-options");
  await button(page, "Apply").click();
  await button(page, "Run").click();
  await expect(runState(page)).toContainText("Completed");
  await expect(node(page, "digest")).toContainText("1,234 rows");
});

test("what a runner cannot do shows while editing, in the words of check", async ({
  page,
  penstock,
}) => {
  const beam = { name: "beam", engineRunConfiguration: { BeamDirectPipelineEngine: {} } };
  const endless = {
    never_ending: "Y",
    interval_in_ms: 1000,
    row_time_field: "now",
    last_time_field: "before",
  };
  const window = step("window", "BeamWindow", [240, 96], { window_type: "FIXED", duration: 5 });
  penstock.copyExample("orders");
  penstock.write({
    "metadata/pipeline-run-configuration/beam.json": JSON.stringify(beam),
    "endless.hpl": pipeline([step("rows", "RowGenerator", [96, 96], endless)], []),
    "stream.hpl": pipeline(
      [step("rows", "RowGenerator", [96, 96], endless), window],
      [hop("rows", "window")],
    ),
  });
  async function choose(option: string, value: string) {
    await expect(page.getByRole("main").getByText("Can run")).toBeVisible();
    await page.getByRole("button", { name: "Run options" }).click();
    await page.getByRole("combobox", { name: option }).selectOption(value);
    await button(page, "Apply").click();
    await page.getByRole("tab", { name: "Problems" }).click();
  }
  const problems = page.getByRole("tabpanel", { name: "Problems" });
  await page.goto(await penstock.ui("endless.hpl"));
  await choose("Run configuration", "beam");
  const words = 'a source that never ends cannot run on Beam, as "beam" asks';
  await expect(problems).toContainText(words);
  expect(() => penstock.run("check", "endless.hpl", "-r", "beam")).toThrow(words);

  await page.getByRole("link", { name: "stream.hpl" }).click();
  await choose("Runner", "spark");
  await expect(problems).toContainText("cannot stream");
});

test("a called pipeline's rows are not counted for a transform of the same name", async ({
  page,
  penstock,
}) => {
  const rows = (limit: number) => step("rows", "RowGenerator", [96, 96], { limit });
  const call = step("call", "PipelineExecutor", [240, 96], {
    filename: "child.hpl",
    group_size: 1,
  });
  penstock.write({
    "child.hpl": pipeline([rows(100)], []),
    "main.hpl": pipeline([rows(2), call], [hop("rows", "call")]),
  });
  await page.goto(await penstock.ui("main.hpl"));
  await button(page, "Run").click();
  await expect(runState(page)).toContainText("Completed");
  await expect(node(page, "rows")).toContainText(/rows2 rows/);
  expect(await cellsOf(page, "Counters")()).toContainEqual(
    expect.arrayContaining(["child > rows", "200"]),
  );
});

test("a workflow shows each action's result, and opens what it calls", async ({
  page,
  penstock,
}) => {
  writeProject(penstock);
  await page.goto(await penstock.ui("nightly.hwf"));
  await expect(page.getByLabel("false hop from load orders to give up")).toBeAttached();
  await node(page, "done").click();
  await page.keyboard.press("Control+Enter");
  await expect(runState(page)).toContainText("Completed");
  await expect(inspector(page).getByRole("heading")).toHaveText("done");
  await expect(node(page, "done")).toContainText("succeeded");
  await expect(node(page, "give up")).toHaveText("give up");
  await node(page, "load orders").click();
  await look(page, "workflow");
  await page.getByRole("link", { name: "Open orders.hpl" }).click();
  await expect(node(page, "per country")).toBeVisible();
});

test("unit tests run, and show how rows differ from the golden ones", async ({
  page,
  penstock,
}) => {
  penstock.copyExample("orders");
  await page.goto(await penstock.ui());
  await page.getByRole("link", { name: "Unit tests" }).click();
  await button(page, "Run all").click();
  await expect(page.getByText("Passed")).toBeVisible();

  const [, first = ""] = penstock.read("datasets/revenue.csv").split("\n");
  const [country, orders] = first.split(",");
  penstock.write({
    "datasets/revenue.csv": `${penstock.read("datasets/revenue.csv").replace(first, `${country},${orders},1.5`)}Peru,1,2.00\n`,
  });
  await button(page, "Run the tests").click();
  await expect(page.getByText("Failed")).toBeVisible();
  const rows = await cellsOf(page, "write revenue against the golden data set revenue")();
  expect(rows.map((row) => row.slice(1, 3))).toEqual([
    ["Golden", country],
    ["Actual", country],
    ["Missing", "Peru"],
  ]);
  await expect(page.locator("[data-unequal]").first()).toHaveText("1.5");
  await look(page, "tests");
});

test("a SQL project is drawn, previewed, edited with diagnostics, and run", async ({
  page,
  penstock,
}) => {
  penstock.copyExample("shop");
  await page.goto(await penstock.ui("spark-pipeline.yml"));
  await expect(page.getByLabel("stream hop from customer_changes to customers")).toBeAttached();
  await expect(page.getByLabel("batch hop from orders to revenue")).toBeAttached();
  await button(page, "Run").click();
  await expect(runState(page)).toContainText("Completed");
  await expect(node(page, "revenue")).toContainText("2 rows");
  await node(page, "revenue").click();
  await page.getByRole("tab", { name: "Rows" }).click();
  await expect.poll(cellsOf(page, "Rows")).toContainEqual([expect.anything(), "PT", "2", "173.10"]);
  await expect(inspector(page)).toContainText("GROUP BY country");
  await look(page, "sql-project");

  await page.getByRole("link", { name: "transformations/revenue.sql:2" }).click();
  await expect.poll(cellsOf(page, "Out")).toEqual([
    ["country", "string", "customers.country"],
    ["orders", "bigint", "–"],
    ["revenue", "decimal(20,2)", "orders.amount"],
  ]);
  await look(page, "sql-file");
  const original = penstock.read("transformations/revenue.sql");
  const editor = page.getByRole("textbox", { name: "transformations/revenue.sql" });
  await editor.fill(original.replace("sum(amount)", "sum(amout)"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("amout");
  await page.getByRole("tab", { name: "Problems" }).click();
  await look(page, "sql-diagnostic");
  await editor.fill(original.replace("sum(amount)", "max(amount)"));
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await button(page, "Save and run").click();
  await expect(button(page, "Saved")).toBeVisible();
  expect(penstock.read("transformations/revenue.sql")).toBe(
    original.replace("sum(amount)", "max(amount)"),
  );
  await expect(runState(page)).toContainText("Completed");
});
