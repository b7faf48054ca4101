import type { Setting } from "./settings";
import { lastName } from "./tags";

/** What a text setting names, as far as its tag and its description tell. Any text may be typed. */
export type Meaning =
  "sender" | "receiver" | "field" | "file" | "sql" | "script" | "secret" | `metadata:${string}`;

const METADATA: [RegExp, string][] = [
  [/^connection$/i, "rdbms"],
  [/^run_?configuration/i, "pipeline-run-configuration"],
  [/^schema_?definition/i, "schema-definition"],
  [/^file_description_name/i, "file-definition"],
  [/^datasetname$/i, "dataset"],
];

export function meaningOf({ path, help, kind }: Setting): Meaning | undefined {
  const name = lastName(path);
  if (kind !== "text") return undefined;
  if (
    /^(the|a|that) transforms?\b/i.test(help) &&
    !/template/.test(help.replace(/stream into.*/, ""))
  ) {
    return /^send_|target_transform$|output_transform$/.test(name) && !/stream_/.test(name)
      ? "receiver"
      : "sender";
  }
  if (/(password|passphrase|secret|token)$/i.test(name)) return "secret";
  if (/^(sql|custom_sql)$/i.test(name)) return "sql";
  if (/script(body)?$|^formula(_string)?$|^(message|logmessage|content|comment|note)$/i.test(name))
    return "script";
  const metadata = METADATA.find(([pattern]) => pattern.test(name))?.[1];
  if (metadata) return `metadata:${metadata}`;
  if (/new field|^adds\b|^for\b|name in the output|new name/i.test(help)) return undefined;
  if (
    /^(the|a|an|that) ([\w']+ ){0,2}field\b|^field\b/i.test(help) ||
    /field(_?name)?$|^key/i.test(name)
  )
    return "field";
  return /^(file_?name|.*file_?name)$/i.test(name) ||
    /^the (file|path|pipeline|workflow)\b/i.test(help)
    ? "file"
    : undefined;
}

export const namesNode = (setting: Setting): boolean =>
  ["sender", "receiver"].includes(meaningOf(setting) ?? "");
