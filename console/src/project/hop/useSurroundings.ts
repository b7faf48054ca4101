import { answer, api, type Api, Faulty } from "../../api/client";
import type { FieldSource, Surroundings } from "../form/context";
import { type Meaning, meaningOf } from "../form/meanings";
import { type Setting, withDefaults } from "../form/settings";
import {
  flagAt,
  lastName,
  setList,
  setText,
  setTexts,
  type Tag,
  tagAt,
  textAt,
} from "../form/tags";
import { useProject } from "../queries";
import { fieldsAt, sendersOf } from "../workbench/inspector";
import { isWorkflow, kindOf, nameOf } from "./document";
import { editNode } from "./edits";
import type { Editor } from "./Inspector";

/** Of the values, an item takes those that its list has settings for. */
function itemOf(list: Setting, values: Record<string, string>): Tag {
  const known = list
    .inner()
    .flatMap(({ path }) => (values[path] ? [[path, values[path]] as const] : []));
  return withDefaults(
    setTexts({ name: lastName(list.path) }, Object.fromEntries(known)),
    list.inner(),
  );
}

/** The file that an input reads, if its settings say how to find fields in it. */
function sampleOf(node: Tag, settings: Setting[]): Api["SampleFile"] | undefined {
  const has = (path: string) => settings.some((own) => own.path === path);
  const format = has("separator")
    ? "delimited"
    : has("sheets/sheet")
      ? "workbook"
      : kindOf(node) === "JsonInput"
        ? "json"
        : undefined;
  const name = ["filename", "files/file"]
    .filter(has)
    .map((path) => textAt(node, path) || textAt(node, `${path}/name`))[0];
  if (!format || name === undefined) return undefined;
  const [separator, enclosure, encoding, compression, sheet] = [
    "separator",
    "enclosure",
    "encoding",
    "compression",
    "sheets/sheet/name",
  ].map((path) => textAt(node, path));
  return {
    name,
    format,
    separator,
    enclosure,
    encoding,
    compression,
    sheet,
    header: flagAt(node, "header"),
  };
}

export function useSurroundings({ work, root, drawing, plugins }: Editor, node: Tag): Surroundings {
  const project = useProject().data;
  const [name, { data }] = [nameOf(node), work.analysis];
  const settings = plugins.get(kindOf(node).toLowerCase())?.settings ?? [];
  const incoming = sendersOf(data, name).flatMap((sender) => fieldsAt(data, sender));
  const draftOf = (own: Tag): Api["Draft"] => ({ ...work.subject, content: { root: own } });

  function files(): string[] {
    const home = data?.home ? `${data.home}/` : "";
    const [definitions, others] = [
      project?.files.map((file) => file.path) ?? [],
      project?.dataFiles ?? [],
    ];
    const wantsDefinition = /pipeline|workflow|mapping|inject|repeat|kafka/i.test(kindOf(node));
    const paths = (wantsDefinition ? definitions : others).filter((path) => path.startsWith(home));
    return paths
      .map((path) => "${PROJECT_HOME}/" + path.slice(home.length))
      .filter((path) => !/\}\/(metadata\/|project-config)/.test(path));
  }

  function suggestions(meaning: Meaning): string[] {
    if (meaning === "field") return incoming.map((field) => field.name);
    if (meaning === "file") return files();
    if (meaning === "sender")
      return drawing.edges.filter((edge) => edge.to === name).map((edge) => edge.from);
    if (meaning === "receiver")
      return drawing.edges.filter((edge) => edge.from === name).map((edge) => edge.to);
    const kind = meaning.replace("metadata:", "");
    return (
      data?.metadata[
        /workflow/i.test(kindOf(node)) ? kind.replace("pipeline", "workflow") : kind
      ] ?? []
    );
  }

  const fromSample = (list: Setting, sample: Api["SampleFile"]): FieldSource => ({
    description: "Replaces the list with what the start of the file suggests",
    async fill() {
      if (!sample.name)
        throw new Faulty({ code: "invalid", nodes: [], message: "name the file first" });
      const guesses = await answer(
        api.POST("/v1/project/fields", { body: { draft: draftOf(root), sample } }),
      );
      return guesses.map((guess) => itemOf(list, guess));
    },
  });

  const fromQuery = (list: Setting): FieldSource => ({
    description: "Replaces the list with the query's columns",
    async fill() {
      const bare = editNode(root, name, (own) =>
        setText(setList(own, list.path, []), "specify_fields", "N"),
      );
      const planned = await answer(api.POST("/v1/project/analysis", { body: draftOf(bare) }));
      const problem = planned.problems.find(
        (own) => own.nodes[0] === name && own.code !== "warning",
      );
      if (problem) throw new Faulty(problem);
      return fieldsAt(planned, name).map((field) =>
        itemOf(list, { name: field.name, type: field.type }),
      );
    },
  });

  /** Where there is a main stream, a setting means that one, unless it speaks of the lookup. */
  function fieldsMeantBy({ help }: Setting): Api["FieldFacts"][] {
    const edges = drawing.edges.filter((edge) => edge.to === name && edge.enabled);
    const meant = edges.filter((edge) => (edge.kind === "info") === /lookup/.test(help));
    return meant.length > 0 ? meant.flatMap((edge) => fieldsAt(data, edge.from)) : incoming;
  }

  const fromUpstream = (list: Setting, setting: Setting): FieldSource => ({
    description: "Adds the incoming fields that are not listed",
    fill(items) {
      const { path } = setting;
      const missing = new Set(fieldsMeantBy(setting).map((field) => field.name));
      items.forEach((item) => missing.delete(textAt(item, path)));
      return Promise.resolve([
        ...items,
        ...[...missing].map((field) => itemOf(list, { [path]: field })),
      ]);
    },
  });

  function fieldSource(list: Setting): FieldSource | undefined {
    const [sample, isOwnList] = [sampleOf(node, settings), list.path === "fields/field"];
    if (isWorkflow(root)) return undefined;
    if (isOwnList && sample) return fromSample(list, sample);
    if (isOwnList && tagAt(node, "sql") && settings.some((own) => own.path === "specify_fields"))
      return fromQuery(list);
    const [first] = list.inner();
    return first && meaningOf(first) === "field" && incoming.length > 0
      ? fromUpstream(list, first)
      : undefined;
  }

  return { suggestions, fieldSource };
}
