import createClient from "openapi-fetch";

import type { components, paths } from "../../generated/api";

export type Api = components["schemas"];

export const api = createClient<paths>();

/** The server has said no. */
export class Refused extends Error {
  constructor(readonly refusal: Api["Refusal"]) {
    super(refusal.message);
  }
}

/** Something in the user's project keeps a question from having an answer. */
export class Faulty extends Error {
  constructor(readonly problem: Api["Problem"]) {
    super(problem.message);
  }
}

type Reply<T> = { data?: T; error?: Api["Refusal"]; response: Response };

export async function call<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch((cause: Error) => {
    throw cause instanceof TypeError
      ? new Error("penstock does not answer. Is it still running?")
      : cause;
  });
  if (response.ok) return data as T;
  throw error?.code
    ? new Refused(error)
    : new Error(`The answer has the status ${response.status}.`);
}

export async function answer<T>(
  request: Promise<Reply<{ answer: T } | { problem: Api["Problem"] }>>,
): Promise<T> {
  const outcome = await call(request);
  if ("problem" in outcome) throw new Faulty(outcome.problem);
  return outcome.answer;
}

export type Page<T> = { items: T[]; next?: number | null };
export type Paging = { cursor?: number; limit: number };

export async function everyItem<T>(page: (query: Paging) => Promise<Reply<Page<T>>>): Promise<T[]> {
  const all: T[] = [];
  let cursor: number | undefined;
  do {
    const { items, next } = await call(page({ cursor, limit: 1000 }));
    all.push(...items);
    cursor = next ?? undefined;
  } while (cursor !== undefined);
  return all;
}

export const isRefusal = (error: unknown, code: string): boolean =>
  error instanceof Refused && error.refusal.code === code;

export function explain(error: Error): string {
  const field = error instanceof Refused && error.refusal.status === 400 && error.refusal.field;
  return field ? `${field}: ${error.message}` : error.message;
}
