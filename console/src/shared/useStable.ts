import { useMemo } from "react";

/** The same object for as long as its JSON is the same, so that what is made of it is kept. */
export function useStable<T>(value: T): T {
  const text = JSON.stringify([value]);
  return useMemo(() => (JSON.parse(text) as [T])[0], [text]);
}
