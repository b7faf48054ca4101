import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));

export default defineConfig({
  testDir: "tests",
  timeout: 180_000,
  expect: { timeout: 30_000 },
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    locale: "en-GB",
    launchOptions: { executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) },
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "browser", testMatch: "*.spec.ts" },
    // It needs HOP_SUITE, a folder of Hop's files.
    { name: "suite", testMatch: "*.suite.ts" },
  ],
});
