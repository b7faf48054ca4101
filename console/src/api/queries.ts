import { notifications } from "@mantine/notifications";
import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

import { explain, isRefusal } from "./client";

export const VISITOR = ["visitor"];

function noticeSignOut(error: Error): void {
  if (isRefusal(error, "unauthenticated")) void queries.invalidateQueries({ queryKey: VISITOR });
}

/** A mutation with `meta.failure` has its error shown as a notification of that title. */
export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({
    onError(error, _input, _context, { meta }) {
      noticeSignOut(error);
      if (typeof meta?.failure !== "string") return;
      notifications.show({
        color: "red",
        title: meta.failure,
        message: explain(error),
        autoClose: 10_000,
      });
    },
  }),
  defaultOptions: {
    // A machine without a network still reaches its own penstock.
    queries: {
      networkMode: "always",
      retry: (count, error) => count < 3 && isRefusal(error, "superseded"),
    },
    mutations: { networkMode: "always" },
  },
});
