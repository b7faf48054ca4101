import { symlinkSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { look, test } from "./fixtures";

test("the address works once, and nothing works without it", async ({
  page,
  penstock,
  request,
}) => {
  const address = await penstock.ui();
  const { origin, hostname, searchParams } = new URL(address);
  expect(hostname).toBe("127.0.0.1");
  expect((await request.get(`${origin}/v1/project`)).status()).toBe(401);

  const response = await page.goto(address);
  expect(response?.headers()["content-security-policy"]).toMatch(
    /default-src 'none'; script-src 'self';/,
  );
  await expect(page.getByText("There is nothing here yet")).toBeVisible();
  expect(page.url()).toBe(`${origin}/`);
  const headers = { Authorization: `Bearer ${searchParams.get("token")}` };
  expect((await request.get(`${origin}/v1/project`, { headers })).status()).toBe(401);

  const strangers: Record<string, string>[] = [
    { Host: "elsewhere.example" },
    { Origin: "http://elsewhere.example" },
  ];
  for (const stranger of strangers) {
    expect((await page.request.get(`${origin}/v1/project`, { headers: stranger })).status()).toBe(
      403,
    );
  }
  await page.context().clearCookies();
  await page.goto(address);
  await expect(page.getByText("This address has been used")).toBeVisible();
  await look(page, "address-used");
});

test("no file outside the project is read or written", async ({ page, penstock }) => {
  penstock.write({
    "outside/secret.sql": "-- secret",
    "inside/own.sql": "",
    "inside/.hidden/own.sql": "",
    "inside/metadata/rdbms/db.json": "{}",
  });
  symlinkSync("../outside", join(penstock.home, "inside/folder"));
  symlinkSync("../outside/secret.sql", join(penstock.home, "inside/link.sql"));
  const address = await penstock.ui("inside");
  await page.goto(address);
  await expect(page.getByRole("table", { name: "Files" }).getByRole("link")).toHaveText([
    "own.sql",
  ]);
  const url = new URL("/v1/project/file", address).href;
  expect((await page.request.get(url, { params: { path: "own.sql" } })).status()).toBe(200);
  const statuses = {
    "../outside/secret.sql": 400,
    [join(penstock.home, "outside/secret.sql")]: 400,
    ".hidden/own.sql": 400,
    "metadata/rdbms/db.json": 400,
    "link.sql": 403,
    "folder/secret.sql": 403,
    "folder/new/new.sql": 403,
  };
  for (const [path, status] of Object.entries(statuses)) {
    const replies = [
      await page.request.get(url, { params: { path } }),
      await page.request.post(url, { data: { path } }),
      await page.request.put(url, { data: { path, content: { text: "" }, revision: "" } }),
      await page.request.post(new URL("analysis", url).href, { data: { path } }),
    ];
    expect(
      replies.map((reply) => reply.status()),
      path,
    ).toEqual(replies.map(() => status));
  }
  expect(penstock.read("outside/secret.sql")).toBe("-- secret");
});
