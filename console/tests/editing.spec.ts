import { rmSync } from "node:fs";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { button, cellsOf, inspector, look, node, runState, test } from "./fixtures";
import { each, hop, pipeline, step, tags } from "./hop";

async function add(page: Page, search: string, name: string): Promise<void> {
  await button(page, "Add transform").click();
  await page.keyboard.type(search);
  await page.keyboard.press("Enter");
  await inspector(page).getByLabel("Name", { exact: true }).first().fill(name);
  await page.keyboard.press("Enter");
  await expect(node(page, name)).toBeVisible();
}

async function pick(page: Page, label: string, option: string): Promise<void> {
  await inspector(page).getByLabel(label, { exact: true }).first().click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

async function save(page: Page): Promise<void> {
  await page.keyboard.press("Control+s");
  await expect(button(page, "Saved")).toBeVisible();
}

test("a CSV, filter, group and output pipeline is built from nothing, and runs", async ({
  page,
  penstock,
}) => {
  penstock.write({
    "sales.csv":
      "zip,city,day,amount\n01067,Dresden,2026-01-05,12.50\n10115,Berlin,2026-01-06,3.00\n10115,Berlin,2026-01-07,40.25\n01067,Dresden,2026-01-08,20.00\n",
  });
  await page.goto(await penstock.ui());
  await expect(page.getByText("There is nothing here yet")).toBeVisible();
  await look(page, "project-empty");
  await button(page.getByRole("main"), "New file").click();
  await page.getByLabel("Name").fill("totals");
  await button(page, "Create").click();
  await expect(page.getByText("Nothing is drawn yet")).toBeVisible();
  await look(page, "pipeline-empty");
  await page.keyboard.press("a");
  await expect(page.getByRole("option").first()).toBeVisible();
  await look(page, "palette");
  await page.keyboard.press("Escape");

  const form = inspector(page);
  await add(page, "csv in", "sales");
  await pick(page, "File name", "${PROJECT_HOME}/sales.csv");
  await button(form, "Get fields").click();
  for (const [index, type] of ["String", "String", "Date", "Number"].entries()) {
    await expect(form.getByLabel(`Type of Fields ${index + 1}`)).toHaveValue(type);
  }
  await expect
    .poll(cellsOf(page, "Rows"))
    .toContainEqual(["1", "01067", "Dresden", "2026-01-05", "12.50"]);
  await look(page, "form-csv");

  await add(page, "filter rows", "large");
  await pick(page, "Left value", "amount");
  await form.getByLabel("Function").selectOption(">");
  await form.getByLabel("Type", { exact: true }).selectOption("Integer");
  await form.getByLabel("Text", { exact: true }).fill("10");
  await expect.poll(cellsOf(page, "Rows")).toHaveLength(3);
  await look(page, "form-filter");

  await add(page, "memory group", "per city");
  await button(form, "Add to Group").click();
  await pick(page, "Name of Group 1", "city");
  await button(form, "Add to Fields").click();
  await form.getByLabel("Aggregate of Fields 1").fill("total");
  await pick(page, "Subject of Fields 1", "amount");
  await form.getByLabel("Type of Fields 1").selectOption("SUM");

  // This one starts without a hop, which is then drawn with the mouse to its far side.
  await page.locator(".react-flow__pane").click({ position: { x: 10, y: 10 } });
  await add(page, "text file output", "write");
  await form
    .getByRole("group", { name: "File", exact: true })
    .getByLabel("Name")
    .first()
    .fill("${PROJECT_HOME}/totals");
  const from = await node(page, "per city").boundingBox();
  await node(page, "per city").hover();
  await page.mouse.move(from!.x + from!.width, from!.y + from!.height / 2);
  await page.mouse.down();
  const to = await node(page, "write").boundingBox();
  await page.mouse.move(to!.x + to!.width - 4, to!.y + to!.height / 2, { steps: 5 });
  await page.mouse.up();
  await expect(page.getByLabel("main hop from per city to write")).toBeAttached();

  await button(page, "Save and run").click();
  await expect(runState(page)).toContainText("Completed");
  await expect(node(page, "large")).toContainText("3 rows");
  const lines = () => penstock.read("totals.csv").trim().split("\n").sort();
  expect(lines()).toEqual(["Berlin,40.25", "Dresden,32.50", "city,total"]);
  expect(penstock.run("check", "totals.hpl")).toContain("0 errors, 0 warnings");
  expect(penstock.read("totals.hpl")).toContain("<buffer_size>50000</buffer_size>");
});

test("saving changes only what was edited, and all of it can be undone", async ({
  page,
  penstock,
}) => {
  penstock.copyExample("orders");
  penstock.replace("orders.hpl", "<sort_size>", "<!-- kept -->\n    <sort_size>");
  penstock.write({ "orders.hpl": penstock.read("orders.hpl").replaceAll("\n", "\r\n") });
  const original = penstock.read("orders.hpl");
  await page.goto(await penstock.ui("orders.hpl"));

  await node(page, "write revenue").click();
  await inspector(page).getByLabel("Separator", { exact: true }).fill("<&>");
  await save(page);
  const separated = original.replace(/(TextFileOutput.*?<separator>),/s, "$1&lt;&amp;&gt;");
  expect(penstock.read("orders.hpl")).toBe(separated);

  // The lookup names this transform in its settings.
  await node(page, "customers").click();
  await inspector(page).getByLabel("Name", { exact: true }).fill("clients");
  await save(page);
  const renamed = separated.replaceAll(">customers<", ">clients<");
  expect(penstock.read("orders.hpl")).toBe(renamed);

  await node(page, "clients").focus();
  await page.keyboard.press("ArrowDown");
  await save(page);
  expect(penstock.read("orders.hpl")).toBe(renamed.replace("<yloc>208<", "<yloc>224<"));

  await node(page, "clients").hover();
  await page.mouse.down();
  await page.mouse.move(400, 450, { steps: 5 });
  await page.mouse.up();
  await save(page);
  const changed = penstock
    .read("orders.hpl")
    .split("\n")
    .filter((line, index) => line !== renamed.split("\n")[index]);
  expect(changed).toEqual([expect.stringContaining("<xloc>"), expect.stringContaining("<yloc>")]);

  await page.keyboard.press("Delete");
  await expect(node(page, "clients")).toHaveCount(0);
  await expect(node(page, "add country")).toHaveAccessibleName(/has an error/);
  for (let step = 0; step < 5; step++) await page.keyboard.press("Control+z");
  await expect(button(page, "Undo")).toBeDisabled();
  await save(page);
  expect(penstock.read("orders.hpl")).toBe(original);
});

test("a hop is added and given its role by keyboard", async ({ page, penstock }) => {
  const steps = [step("filter", "FilterRows", [96, 96]), step("kept", "Dummy", [240, 96])];
  penstock.write({ "main.hpl": pipeline(steps, []) });
  await page.goto(await penstock.ui("main.hpl"));
  await node(page, "filter").focus();
  await page.keyboard.press("Enter");
  await page.getByRole("tab", { name: "Hops" }).press("Enter");
  await button(page, "Add the hop").press("Enter");
  await button(page, "To kept").press("Enter");
  await page.getByLabel("It carries").selectOption("Send true to");
  await expect(page.getByLabel("true hop from filter to kept")).toBeAttached();
  await page.getByLabel("It carries").selectOption("Rows that fail");
  await expect(page.getByLabel("error hop from filter to kept")).toBeAttached();
  await look(page, "hop");
  await save(page);
  expect(penstock.read("main.hpl")).toMatch(
    /<target_transform>kept<\/target_transform>\s*<is_enabled>Y/,
  );
  expect(penstock.read("main.hpl")).not.toContain("<send_true_to>kept");
});

test("a file that has changed on disk is not overwritten", async ({
  page,
  penstock,
  expectedStatuses,
}) => {
  expectedStatuses.push(409);
  penstock.copyExample("orders");
  await page.goto(await penstock.ui("orders.hpl"));
  await expect(page.getByLabel("Description")).toHaveValue(/of 2026/);
  penstock.replace("orders.hpl", "of 2026", "of this year");
  await expect(page.getByLabel("Description")).toHaveValue(/of this year/);

  await page.getByLabel("Description").fill("mine");
  penstock.replace("orders.hpl", "of this year", "of theirs");
  await button(page, "Save").click();
  await expect(page.getByText("orders.hpl has changed on disk")).toBeVisible();
  await expect(button(page, "Load the file")).toBeVisible();
  await look(page, "conflict");
  expect(penstock.read("orders.hpl")).toContain("of theirs");
  await button(page, "Load the file").click();
  await expect(page.getByLabel("Description")).toHaveValue(/of theirs/);
  await button(page, "Undo").click();
  await expect(page.getByLabel("Description")).toHaveValue("mine");
});

test("edits outlast the deletion of their file", async ({ page, penstock, expectedStatuses }) => {
  expectedStatuses.push(404);
  penstock.copyExample("orders");
  await page.goto(await penstock.ui("orders.hpl"));
  await page.getByLabel("Description").fill("mine");
  rmSync(join(penstock.home, "orders.hpl"));
  await button(page, "Create it again").click();
  await expect(button(page, "Saved")).toBeVisible();
  await expect(button(page, "Create it again")).toHaveCount(0);
  expect(penstock.read("orders.hpl")).toContain("<description>mine</description>");
  expect(penstock.run("check", "orders.hpl")).toContain("0 errors, 0 warnings");
});

test("a run names the other files whose edits it does not see", async ({ page, penstock }) => {
  penstock.copyExample("shop");
  await page.goto(await penstock.ui("transformations/revenue.sql"));
  await page.getByRole("textbox", { name: "transformations/revenue.sql" }).press("Enter");
  await page.getByRole("link", { name: "orders.sql" }).click();
  await button(page, "Run").click();
  await expect(page.getByRole("alert")).toContainText(/does not see.*transformations\/revenue.sql/);
  await expect(runState(page)).toContainText("Completed");
});

test("pasted lines take the line ends of the file", async ({ page, penstock }) => {
  penstock.write({ "notes.sql": "-- last\r\n" });
  await page.goto(await penstock.ui("notes.sql"));
  await page.getByRole("textbox", { name: "notes.sql" }).evaluate((editor) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "-- one\r\n-- two\n");
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  });
  await save(page);
  expect(penstock.read("notes.sql")).toBe("-- one\r\n-- two\r\n-- last\r\n");
});

test("the focus is not lost after a search, a dialog or the palette", async ({
  page,
  penstock,
}) => {
  penstock.write({ "deep/main.hpl": pipeline([step("first", "Dummy", [96, 96])], []) });
  await page.goto(await penstock.ui());
  await button(page, "deep").click();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("main");
  await expect(page.getByRole("navigation").getByRole("link", { name: "main.hpl" })).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  const options = page.getByRole("button", { name: "Run options" });
  await options.press("Enter");
  await expect(page.getByRole("combobox", { name: "Runner" })).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(options).toBeFocused();

  await page.keyboard.press("a");
  await page.getByLabel("Search the transforms").fill("sort rows");
  await page.keyboard.press("Enter");
  await expect(node(page, "Sort rows")).toBeVisible();
  await expect(inspector(page)).toBeFocused();
});

test("fields are got from a query, from JSON and from upstream", async ({ page, penstock }) => {
  const connection = {
    name: "scratch",
    rdbms: { SQLITE: { pluginId: "SQLITE", databaseName: ":memory:" } },
  };
  const steps = [
    step("query", "TableInput", [96, 96], {
      connection: "scratch",
      sql: "SELECT 'a' AS letter, 2 AS number",
    }),
    step("json", "JsonInput", [96, 208], { files: tags({ file: tags({ name: "people.json" }) }) }),
  ];
  penstock.write({
    "project-config.json": "{}",
    "metadata/rdbms/scratch.json": JSON.stringify(connection),
    "people.json": JSON.stringify({
      people: [
        { id: 1, home: { "post code": "X1" } },
        { id: 2, home: { "post code": "Y2" } },
      ],
    }),
    "main.hpl": pipeline(steps, []),
  });
  await page.goto(await penstock.ui("main.hpl"));
  await node(page, "query").click();
  await button(page, "Get fields").click();
  await expect(page.getByLabel("Name of Fields 2")).toHaveValue("number");
  await look(page, "form-query");
  await node(page, "json").click();
  await button(page, "Get fields").click();
  await expect.poll(cellsOf(page, "Rows")).toEqual([
    ["1", "1", "X1"],
    ["2", "2", "Y2"],
  ]);
  await add(page, "sort rows", "sorted");
  await button(page, "Get fields").click();
  await expect(page.getByLabel("Name of Fields 2").first()).toHaveValue("home_post code");
});

test("a file that cannot be drawn is mended as text, and a grid's cells are typed into", async ({
  page,
  penstock,
}) => {
  const fields = each("field", [
    { name: "a", type: "String" },
    { name: "b", type: "String" },
  ]);
  const whole = pipeline([step("grid", "DataGrid", [96, 96], { fields })], []);
  penstock.write({ "main.hpl": whole.replace("</pipeline>", "") });
  await page.goto(await penstock.ui("main.hpl"));
  await page.getByRole("tab", { name: "Problems" }).click();
  await expect(page.getByText("not well-formed XML")).toBeVisible();
  await look(page, "broken-file");
  await page.getByRole("textbox", { name: "main.hpl" }).fill(whole);
  await save(page);
  await node(page, "grid").click();
  await button(page, "Add to Data").click();
  await page.getByLabel("b of Data 1", { exact: true }).fill("second");
  await page.getByRole("tab", { name: "Rows" }).click();
  await expect.poll(cellsOf(page, "Rows")).toEqual([["1", "null", "second"]]);
});

test("a script takes several lines, and its numbered roles have names", async ({
  page,
  penstock,
}) => {
  penstock.write({ "main.hpl": pipeline([step("script", "SuperScript", [96, 96])], []) });
  await page.goto(await penstock.ui("main.hpl"));
  await node(page, "script").click();
  await button(page, "Add to Scripts").click();
  await page.getByLabel("Script body of Scripts 1").pressSequentially("a = 1;\nb = 2;");
  await page.getByLabel("Script type of Scripts 1").selectOption("After the last row");
  await save(page);
  expect(penstock.read("main.hpl")).toContain("<scriptType>2</scriptType>");
  expect(penstock.read("main.hpl")).toContain("<scriptBody>a = 1;\nb = 2;</scriptBody>");
});

test("a transform in an older layout is edited in its own tags", async ({ page, penstock }) => {
  const old = pipeline(
    [step("sheet", "ExcelInput", [96, 96], { file: tags({ name: "old.xlsx", filemask: "" }) })],
    [],
  );
  penstock.write({ "main.hpl": old });
  await page.goto(await penstock.ui("main.hpl"));
  await node(page, "sheet").click();
  await inspector(page).getByLabel("name", { exact: true }).fill("new.xlsx");
  await expect(button(page, "Add to Files")).toHaveCount(0);
  await save(page);
  expect(penstock.read("main.hpl")).toBe(old.replace("old.xlsx", "new.xlsx"));
});

test("fields are guessed from decimal commas and from a workbook", async ({ page, penstock }) => {
  const csv = step("text", "CSVInput", [96, 96], {
    filename: "prices.csv",
    separator: ";",
    header: "Y",
  });
  const writer = step("write", "TypeExitExcelWriterTransform", [240, 96], {
    header: "Y",
    file: tags({ name: "prices", extension: "xlsx", sheetname: "all" }),
    fields: each("field", [
      { name: "day", format: "yyyy-mm-dd" },
      { name: "price" },
      { name: "count" },
    ]),
  });
  const sheet = step("sheet", "ExcelInput", [96, 96], {
    header: "Y",
    files: tags({ file: tags({ name: "prices.xlsx" }) }),
  });
  penstock.write({
    "prices.csv": "day;price;count\n31.01.2026;1,5;7\n01.02.2026;20,25;\n",
    "write.hpl": pipeline([csv, writer], [hop("text", "write")]),
    "read.hpl": pipeline([sheet], []),
  });
  const types = () =>
    page
      .getByLabel(/^Type of Fields/)
      .evaluateAll((all) => all.map((own) => (own as HTMLSelectElement).value));
  await page.goto(await penstock.ui("write.hpl"));
  await node(page, "text").click();
  await button(page, "Get fields").click();
  await expect.poll(types).toEqual(["Date", "Number", "Integer"]);
  await expect.poll(cellsOf(page, "Rows")).toEqual([
    ["1", "31.01.2026", "1,50", "7"],
    ["2", "01.02.2026", "20,25", "null"],
  ]);
  await button(page, "Save and run").click();
  await expect(runState(page)).toContainText("Completed");
  await page.getByRole("link", { name: "read.hpl" }).click();
  await node(page, "sheet").click();
  await button(page, "Get fields").click();
  await expect.poll(types).toEqual(["Date", "Number", "Number"]);
  await expect(page.getByLabel("Name of Fields 2")).toHaveValue("price");
});
