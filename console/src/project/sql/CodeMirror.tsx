import { autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { sql, SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";

import type { Api } from "../../api/client";
import { isWarning } from "../../shared/ProblemList";

export type CodeProps = {
  label: string;
  language: "sql" | "yaml" | "plain";
  text: string;
  /** Without it, the text cannot be changed. */
  onChange?: (text: string) => void;
  /** As tall as its text, and without line numbers. */
  isInline?: boolean;
  problems?: Api["Problem"][];
  /** Each table's columns, for completion. */
  tables?: Record<string, string[]>;
  /** Where to put the cursor. */
  line?: number;
};

const DIALECT = SQLDialect.define({
  ...StandardSQL.spec,
  keywords:
    "all and anti append apply as asc auto between by case cast cdc cluster columns comment constraint create cross delay delete desc distinct drop else end except exists expect fail flow from full group having if ilike in inner insert intersect interval into is join keys lateral left like limit materialized name not of on once or order outer over partition partitioned pivot private qualify refresh replace right rlike row scd select semi sequence set sink stored stream streaming table tblproperties temporary then type union unpivot update use using values view violation watermark when where window with",
  types:
    "array bigint binary boolean date decimal double float int integer map smallint string struct timestamp timestamp_ntz tinyint variant",
  identifierQuotes: "`",
  doubleQuotedStrings: true,
  backslashEscapes: true,
});

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--violet)" },
  { tag: [tags.typeName, tags.propertyName], color: "var(--teal)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--wary)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const fromOutside = Annotation.define<boolean>();
const grammar = new Compartment();

function diagnosticOf(state: EditorState, problem: Api["Problem"]): Diagnostic {
  const line = state.doc.line(Math.min(problem.position?.line ?? 1, state.doc.lines));
  const from = Math.min(line.from + (problem.position?.column ?? 1) - 1, line.to);
  const message = problem.hint ? `${problem.message}\nHint: ${problem.hint}` : problem.message;
  const to = problem.position?.column
    ? (state.wordAt(from)?.to ?? Math.min(from + 1, line.to))
    : line.to;
  return {
    from,
    to: Math.max(from, to),
    message,
    severity: isWarning(problem) ? "warning" : "error",
  };
}

/** The one change that turns `old` into `text`, so that the cursor keeps its place. */
function difference(old: string, text: string) {
  let [from, kept] = [0, 0];
  const shorter = Math.min(old.length, text.length);
  while (from < shorter && old[from] === text[from]) from++;
  while (from + kept < shorter && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
  return { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
}

export default function CodeMirror({
  label,
  language,
  text,
  onChange,
  isInline,
  problems,
  tables,
  line,
}: CodeProps) {
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  // A file keeps its line ends.
  const hasReturns = text.includes("\r\n") && !/(^|[^\r])\n/.test(text);
  const shown = hasReturns ? text.replaceAll("\r\n", "\n") : text;
  const report = useEffectEvent((own: string) =>
    onChange?.(hasReturns ? own.replaceAll("\n", "\r\n") : own),
  );
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: frame.current ?? undefined,
        doc: shown,
        extensions: [
          isInline ? EditorView.lineWrapping : [lineNumbers(), lintGutter(), highlightActiveLine()],
          [
            grammar.of([]),
            syntaxHighlighting(COLOURS),
            bracketMatching(),
            closeBrackets(),
            autocompletion({ selectOnOpen: false }),
          ],
          keymap.of([...defaultKeymap.filter((own) => own.key !== "Mod-Enter"), ...searchKeymap]),
          EditorState.lineSeparator.of("\n"),
          EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
          EditorState.readOnly.of(!onChange),
          EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
          EditorView.updateListener.of(({ docChanged, state, transactions }) => {
            if (docChanged && !transactions.some((own) => own.annotation(fromOutside)))
              report(state.sliceDoc());
          }),
        ],
      }),
  );
  useEffect(() => {
    const own = (view.current = create());
    return () => own.destroy();
  }, []);
  useEffect(() => {
    const old = view.current?.state.sliceDoc() ?? shown;
    if (old !== shown)
      view.current?.dispatch({
        changes: difference(old, shown),
        annotations: fromOutside.of(true),
      });
  }, [shown]);
  useEffect(() => {
    const all = {
      sql: () => sql({ dialect: DIALECT, schema: tables, upperCaseKeywords: true }),
      yaml,
      plain: () => [],
    };
    view.current?.dispatch({ effects: grammar.reconfigure(all[language]()) });
  }, [language, tables]);
  useEffect(() => {
    const state = view.current?.state;
    if (state && problems)
      view.current?.dispatch(
        setDiagnostics(
          state,
          problems.map((own) => diagnosticOf(state, own)),
        ),
      );
  }, [problems]);
  useEffect(() => {
    const doc = view.current?.state.doc;
    if (!line || !doc) return;
    view.current?.dispatch({
      selection: { anchor: doc.line(Math.max(1, Math.min(line, doc.lines))).from },
      scrollIntoView: true,
    });
    view.current?.focus();
  }, [line]);
  return <div className={isInline ? "editor inline" : "editor"} ref={frame} />;
}
