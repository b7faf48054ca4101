import { useEffect, useState } from "react";

const RETRY_MILLISECONDS = 2000;

/** Gives the messages of each chunk as it comes. After a break, it goes on from the last. */
async function* follow<T>(url: string, signal: AbortSignal): AsyncGenerator<T[]> {
  const headers: Record<string, string> = {};
  while (!signal.aborted) {
    try {
      const { ok, body } = await fetch(url, { signal, headers });
      if (!ok || !body) return;
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const blocks = (rest + chunk.value).split("\n\n");
        rest = blocks.pop() ?? "";
        const messages: T[] = [];
        for (const line of blocks.flatMap((block) => block.split("\n"))) {
          if (line.startsWith("id:")) headers["Last-Event-ID"] = line.slice(3).trim();
          if (line.startsWith("data:")) messages.push(JSON.parse(line.slice(5)) as T);
        }
        if (messages.length > 0) yield messages;
      }
      return;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

/** Folds server-sent events into a state. `start` and `fold` must stay the same. */
export function useFeed<T, S>(
  url: string | undefined,
  start: S,
  fold: (state: S, messages: T[]) => S,
): S {
  const [known, setKnown] = useState({ url, state: start });
  useEffect(() => {
    if (!url) return;
    const stop = new AbortController();
    void (async () => {
      let state = start;
      let waiting: T[][] = [];
      const flush = () => {
        state = fold(state, waiting.flat());
        waiting = [];
        if (!stop.signal.aborted) setKnown({ url, state });
      };
      for await (const messages of follow<T>(url, stop.signal)) {
        if (waiting.push(messages) === 1) setTimeout(flush, 50);
      }
    })();
    return () => stop.abort();
  }, [url, start, fold]);
  return known.url === url ? known.state : start;
}
