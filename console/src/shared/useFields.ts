import { type ChangeEvent, useState } from "react";

type KeysOf<T, V> = { [K in keyof T]: T[K] extends V ? K : never }[keyof T];

/** The state of a small form, and the properties that tie an input to one of its values. */
export function useFields<T extends object>(start: T) {
  const [values, setValues] = useState(start);
  const set = (changes: Partial<T>) => setValues((known) => ({ ...known, ...changes }));
  return {
    values,
    set,
    text: (name: KeysOf<T, string>) => ({
      value: values[name] as string,
      onChange: (event: ChangeEvent<{ value: string }>) =>
        set({ [name]: event.target.value } as Partial<T>),
    }),
    flag: (name: KeysOf<T, boolean>) => ({
      checked: values[name] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) =>
        set({ [name]: event.target.checked } as Partial<T>),
    }),
  };
}

/** Reads lines of `NAME=value`. */
export function assignments(text: string): Record<string, string> {
  const pairs = text
    .split("\n")
    .filter((line) => line.trim())
    .map((line): [string, string] => {
      const at = line.indexOf("=");
      if (at < 1) throw new Error(`"${line}" has no value; write NAME=value`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    });
  return Object.fromEntries(pairs);
}
