import { Checkbox, Highlight } from "@mantine/core";
import { IconTerminal2 } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from "react";

import type { Api } from "../api/client";
import { count, counted, timeOfDay } from "./format";
import { SearchInput } from "./SearchInput";
import { Empty } from "./states";

type Line = Api["LogLine"];

export const KEPT_LINES = 200_000;
const LINE_HEIGHT = 20;

export const addLines = (known: Line[], more: Line[]): Line[] =>
  more.length > 0 ? known.concat(more).slice(-KEPT_LINES) : known;

const toneOf = (text: string) =>
  /^(error|unsupported): | - ERROR: /.test(text)
    ? "bad"
    : text.startsWith("warning: ")
      ? "wary"
      : undefined;

export function LogView({ lines }: { lines: Line[] }) {
  const [search, setSearch] = useState("");
  const [follows, setFollows] = useState(true);
  const wanted = useDeferredValue(search).toLowerCase();
  const shown = useMemo(
    () => (wanted ? lines.filter((line) => line.text.toLowerCase().includes(wanted)) : lines),
    [lines, wanted],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
  });
  useLayoutEffect(() => {
    if (follows) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [follows, shown]);
  const total = `${lines.length === KEPT_LINES ? "the last " : ""}${counted(lines.length, "line")}`;
  return (
    <>
      <div className="bar">
        <SearchInput label="Search the log" onSearch={setSearch} />
        <span className="muted grows">{wanted ? `${count(shown.length)} of ${total}` : total}</span>
        <Checkbox
          label="Follow"
          checked={follows}
          onChange={(event) => setFollows(event.target.checked)}
        />
      </div>
      <div
        className="scroller log"
        ref={scroller}
        tabIndex={0}
        role="log"
        aria-label="Log"
        aria-live="off"
        onScroll={({ currentTarget: own }) =>
          setFollows(own.scrollHeight - own.scrollTop - own.clientHeight < LINE_HEIGHT)
        }
      >
        {shown.length === 0 && (
          <Empty
            icon={IconTerminal2}
            title={wanted ? "No line matches" : "Nothing is logged yet"}
          />
        )}
        <div style={{ height: view.getTotalSize() }}>
          {view.getVirtualItems().map(({ index, start }) => {
            const { at, text } = shown[index] as Line;
            return (
              <div key={index} style={{ top: start }} data-tone={toneOf(text)}>
                <time className="muted">{timeOfDay(at)}</time>
                {wanted ? (
                  <Highlight component="span" inherit highlight={wanted}>
                    {text}
                  </Highlight>
                ) : (
                  text
                )}
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
