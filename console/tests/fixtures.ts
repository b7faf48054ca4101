import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

const BINARY = process.env.PENSTOCK_BIN ?? "penstock";
const EXAMPLES = join(import.meta.dirname, "../../examples");

/** The real binary, in a scratch folder. */
export class Penstock {
  private readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "penstock-")));
  readonly home = join(this.scratch, "project");
  private readonly options = {
    cwd: this.home,
    env: { ...process.env, PENSTOCK_DATA: join(this.scratch, "data") },
  };
  private readonly processes: ChildProcess[] = [];

  constructor() {
    mkdirSync(this.home);
  }

  read(path: string): string {
    return readFileSync(join(this.home, path), "utf8");
  }

  write(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.home, path)), { recursive: true });
      writeFileSync(join(this.home, path), text);
    }
  }

  replace(path: string, old: string | RegExp, text: string): void {
    expect(this.read(path)).toMatch(old);
    this.write({ [path]: this.read(path).replace(old, text) });
  }

  copyExample(name: "orders" | "shop", to = "."): void {
    cpSync(join(EXAMPLES, name), join(this.home, to), {
      recursive: true,
      filter: (path) => !/\/(out|warehouse)$/.test(path),
    });
    if (name === "shop")
      this.replace(
        join(to, "spark-pipeline.yml"),
        /storage: .*/,
        `storage: file://${this.scratch}/storage`,
      );
  }

  run(...words: string[]): string {
    return execFileSync(BINARY, words, { ...this.options, encoding: "utf8", stdio: "pipe" });
  }

  /** Returns the address that it prints. */
  async start(...words: string[]): Promise<string> {
    const child = spawn(BINARY, [...words, "--port", "0"], this.options);
    this.processes.push(child);
    let log = "";
    child.stderr.on("data", (text: Buffer) => (log += text.toString()));
    for await (const line of createInterface(child.stdout)) return line;
    throw new Error(`penstock ${words.join(" ")} printed no address: ${log}`);
  }

  ui(path = "."): Promise<string> {
    return this.start("ui", path, "--no-open");
  }

  async stop(): Promise<void> {
    const live = this.processes.filter((child) => child.exitCode === null && child.kill());
    await Promise.all(live.map((child) => once(child, "exit")));
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 20 });
  }
}

type Fixtures = {
  penstock: Penstock;
  /** The browser logs each refusal as an error. A test that provokes one lists its status here. */
  expectedStatuses: number[];
};

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from its pattern.
  async penstock({}, use) {
    const penstock = new Penstock();
    await use(penstock);
    await penstock.stop();
  },
  // eslint-disable-next-line no-empty-pattern
  expectedStatuses: ({}, use) => use([]),
  async page({ page, expectedStatuses, penstock }, use) {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      const isExpected = expectedStatuses.some((status) =>
        message.text().includes(`status of ${status}`),
      );
      if (message.type() === "error" && !isExpected)
        errors.push(`${message.text()} ${message.location().url}`);
    });
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()))
        errors.push(`It asked for ${request.url()}`);
    });
    await use(page);
    expect(errors, `in the browser's console, with ${penstock.home}`).toEqual([]);
  },
});

/** Has axe look at the view in both themes. With SCREENSHOTS set to a folder, it keeps their pictures. */
export async function look(page: Page, name: string): Promise<void> {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", colorScheme);
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`),
        animations: "disabled",
      });
    // Only colours differ between the themes.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (
      colorScheme === "dark" ? axe.withRules("color-contrast") : axe
    ).analyze();
    const serious = violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    );
    const found = serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
  }
}

export const node = (page: Page, name: string): Locator =>
  page.locator(`.react-flow__node[data-id="node:${name}"]`);
export const button = (scope: Page | Locator, name: string): Locator =>
  scope.getByRole("button", { name, exact: true });
export const inspector = (page: Page): Locator => page.getByRole("region", { name: "Inspector" });
export const runState = (page: Page): Locator => page.getByRole("status", { name: "Run" });

/** The text of each cell of a table's body. */
export const cellsOf = (page: Page, table: string) => (): Promise<string[][]> =>
  page
    .getByRole("table", { name: table, exact: true })
    .locator("tbody tr:not([aria-hidden])")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
