import { IconEqual } from "@tabler/icons-react";
import { structuredPatch } from "diff";
import { useState } from "react";

import type { Api } from "../api/client";
import { useMay } from "../api/session";
import { DataTable } from "../shared/DataTable";
import { Empty, Loaded } from "../shared/states";
import { Status } from "../shared/Status";
import { filesOf, templateOf, textOf, useFixed } from "./queries";

type Pair<T> = [T, T];

/** With more, a file's lines are fetched only when it is opened. */
const OPEN_FILES = 3;
const LARGEST_OPEN_FILE = 200_000;

function flattened(value: unknown, prefix = ""): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value !== "object" || Array.isArray(value))
    return [[prefix, typeof value === "string" ? value : JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, own]) =>
    flattened(own, prefix ? `${prefix}.${key}` : key),
  );
}

async function contentsOf(version: Api["Version"]) {
  const { packageId, entry, mode } = (await templateOf(version)).settings;
  const all = {
    entry,
    mode,
    ...version.settings,
    templateVersionId: undefined,
    runtimeConfiguration: version.mergedRuntimeConfiguration,
  };
  const files = await filesOf(packageId);
  return {
    packageId,
    settings: new Map(flattened(all)),
    files: new Map(files.map((file) => [file.path, file])),
  };
}

function differing<T>(before: Map<string, T>, after: Map<string, T>): string[] {
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  return keys.filter((key) => JSON.stringify(before.get(key)) !== JSON.stringify(after.get(key)));
}

/** How two versions differ, in their settings and in their files. */
export function Changes({ from, to }: { from: Api["Version"]; to: Api["Version"] }) {
  const both = useFixed(["changes", from.id, to.id], () =>
    Promise.all([contentsOf(from), contentsOf(to)]),
  );
  return (
    <Loaded query={both}>
      {([before, after]) => {
        const [settings, files] = [
          differing(before.settings, after.settings),
          differing(before.files, after.files).sort(),
        ];
        if (settings.length + files.length === 0)
          return (
            <Empty icon={IconEqual} title="They are the same">
              No setting and no file differs.
            </Empty>
          );
        const side = (number: number, values: Map<string, string>, tone: string) => ({
          name: `Version ${number}`,
          cell: (key: string) => (
            <code data-tone={values.has(key) ? tone : "idle"}>{values.get(key) ?? "not set"}</code>
          ),
        });
        return (
          <>
            {settings.length > 0 && (
              <DataTable
                label="Changed settings"
                rows={settings}
                columns={[
                  { name: "Setting", cell: (key) => <code>{key}</code> },
                  side(from.number, before.settings, "bad"),
                  side(to.number, after.settings, "good"),
                ]}
              />
            )}
            {files.map((path) => {
              const packages = [before, after].map((own) =>
                own.files.has(path) ? own.packageId : undefined,
              ) as Pair<string | undefined>;
              const isSmall = [before, after].every(
                (own) => (own.files.get(path)?.size ?? 0) < LARGEST_OPEN_FILE,
              );
              const startsOpen =
                files.length <= OPEN_FILES &&
                isSmall &&
                /\.(sql|hpl|hwf|ya?ml|properties|conf)$/i.test(path);
              return (
                <ChangedFile
                  key={path + packages.join()}
                  path={path}
                  packages={packages}
                  startsOpen={startsOpen}
                />
              );
            })}
          </>
        );
      }}
    </Loaded>
  );
}

function ChangedFile({
  path,
  packages,
  startsOpen,
}: {
  path: string;
  packages: Pair<string | undefined>;
  startsOpen: boolean;
}) {
  const mayRead = useMay("deployer");
  const [isOpen, setOpen] = useState(startsOpen && mayRead);
  const hunks = useFixed(
    ["hunks", path, ...packages],
    async () => {
      const [before = "", after = ""] = await Promise.all(
        packages.map(async (id) => id && textOf(id, path)),
      );
      const patch = structuredPatch(path, path, before, after, "", "", {
        context: 3,
        maxEditLength: 5000,
      });
      if (!patch) throw new Error("Over 5,000 lines differ.");
      return patch.hunks;
    },
    isOpen && mayRead,
  );
  return (
    <details
      className="changed-file"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <code>{path}</code>
        <Status tone={packages[0] ? (packages[1] ? "wary" : "bad") : "good"}>
          {packages[0] ? (packages[1] ? "Changed" : "Removed") : "Added"}
        </Status>
      </summary>
      {isOpen && !mayRead && (
        <div className="bar muted">
          A file may hold passwords, so its lines need the role deployer.
        </div>
      )}
      {isOpen && mayRead && (
        <Loaded query={hunks}>
          {(all) => (
            <pre className="difference" tabIndex={0} role="group" aria-label={`Changes to ${path}`}>
              {all
                .flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines])
                .map((line, index) => (
                  <div
                    key={index}
                    data-tone={{ "+": "good", "-": "bad", "@": "idle" }[line.charAt(0)]}
                  >
                    {line}
                  </div>
                ))}
            </pre>
          )}
        </Loaded>
      )}
    </details>
  );
}
