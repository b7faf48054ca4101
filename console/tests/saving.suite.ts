import { execFileSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";

import { expect } from "@playwright/test";

import type { Api } from "../src/api/client";
import { mapTexts, type Schema, type Setting, settingsOf } from "../src/project/form/settings";
import { type Tag, yesNo } from "../src/project/form/tags";
import { COMMON } from "../src/project/hop/commonSettings";
import { isWorkflow, kindOf, nodesOf, pathsOf } from "../src/project/hop/document";
import { editAt } from "../src/project/hop/edits";
import { test } from "./fixtures";

/** Of each file: the first, the middle and the last that can be changed. */
const SHARES = [0, 0.5, 1];

/** For each setting of each node that is on one line: the file with another value for it, and that value. */
function changesOf(
  root: Tag,
  settingsFor: (node: Tag) => Setting[],
): (() => { root: Tag; value: string })[] {
  return nodesOf(root).flatMap((node, index) => {
    const settings = [...settingsFor(node), ...COMMON[pathsOf(root).noun]];
    const values: string[] = [];
    mapTexts(node, settings, (text, { kind }) => {
      values.push(
        text === "" || text.includes("\n")
          ? ""
          : kind === "flag"
            ? yesNo(text !== "Y")
            : `${text.length}7`,
      );
      return text;
    });
    return values.flatMap((value, place) => {
      let seen = 0;
      const edit = (own: Tag) =>
        mapTexts(own, settings, (text) => (seen++ === place ? value : text));
      return value ? [() => ({ root: editAt(root, pathsOf(root).nodes, index, edit), value })] : [];
    });
  });
}

test("in every file, changing one setting and saving changes only that setting's line", async ({
  penstock,
  request,
}) => {
  cpSync(process.env.HOP_SUITE ?? "HOP_SUITE is not set", penstock.home, { recursive: true });
  execFileSync("chmod", ["-R", "u+w", penstock.home]);
  const { origin, searchParams } = new URL(await penstock.ui());
  const headers = { Authorization: `Bearer ${searchParams.get("token")}` };
  expect((await request.post(`${origin}/v1/session`, { headers })).status()).toBe(204);
  async function send<T>(method: string, path: string, data?: object): Promise<T> {
    const reply = await request.fetch(`${origin}/v1/project${path}`, { method, data });
    if (!reply.ok()) throw new Error(`${method} ${path}: ${await reply.text()}`);
    return (await reply.json()) as T;
  }
  const plugins = await send<Api["Plugins"]>("GET", "/plugins");
  const files = (await send<Api["Project"]>("GET", "")).files.filter(
    ({ kind }) => kind === "pipeline" || kind === "workflow",
  );
  const onDisk = readdirSync(penstock.home, { recursive: true, encoding: "utf8" }).filter((path) =>
    /\.h(pl|wf)$/.test(path),
  );
  expect(files.map((file) => file.path).sort()).toEqual(onDisk.sort());
  expect(files.length).toBeGreaterThan(0);

  const faults: string[] = [];
  let saves = 0;
  for (const { path } of files) {
    const before = penstock.read(path).split("\n");
    const document = await send<Api["Document"]>("GET", `/file?path=${encodeURIComponent(path)}`);
    if (!("root" in document.content)) throw new Error(`${path} cannot be drawn`);
    const { root } = document.content;
    const changes = changesOf(root, (node) => {
      const plugin = plugins[isWorkflow(root) ? "actions" : "transforms"].find(({ ids }) =>
        ids.includes(kindOf(node)),
      );
      return plugin ? settingsOf(plugin.schema as Schema) : [];
    });
    if (changes.length === 0) faults.push(`${path} has no setting to change`);
    for (const change of new Set(
      SHARES.flatMap((share) => changes[Math.floor(share * (changes.length - 1))] ?? []),
    )) {
      const { root, value } = change();
      await send("PUT", "/file", { path, revision: document.revision, content: { root } });
      const after = penstock.read(path).split("\n");
      const changed = after.filter((line, index) => line !== before[index]);
      if (
        after.length !== before.length ||
        changed.length !== 1 ||
        !changed[0]?.includes(`>${value}<`)
      ) {
        faults.push(`${path}: ${value} changed ${changed.length} lines`);
      }
      penstock.write({ [path]: before.join("\n") });
      saves++;
    }
  }
  console.log(`${saves} saves in ${files.length} files`);
  expect(faults).toEqual([]);
});
