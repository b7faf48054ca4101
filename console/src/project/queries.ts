import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";

import { answer, api, call } from "../api/client";
import { link } from "../shared/address";

export const PROJECT = ["project"];

export const fileLink = (
  file: string,
  more: Record<string, string | number | undefined> = {},
): string => link("/edit", { file, ...more });

export const projectQuery = queryOptions({
  queryKey: PROJECT,
  queryFn: () => call(api.GET("/v1/project")),
  staleTime: 1000,
});

/** The shell alone asks again and again, which is how changes on disk are noticed. */
export const useProject = (refetchInterval?: number) =>
  useQuery({ ...projectQuery, refetchInterval });

export const readFile = (path: string) =>
  call(api.GET("/v1/project/file", { params: { query: { path } } }));

/** Changes when any of the project's definitions does. */
export const useStamps = (): string | undefined =>
  useProject()
    .data?.files.map((file) => file.path + file.stamp)
    .join();

export function useChecks() {
  const stamps = useStamps();
  return useQuery({
    queryKey: ["checks", stamps],
    queryFn: ({ signal }) => answer(api.POST("/v1/project/check", { signal })),
    enabled: stamps !== undefined,
    placeholderData: keepPreviousData,
    staleTime: 60_000,
  });
}

export const usePlugins = () =>
  useQuery({
    queryKey: ["plugins"],
    queryFn: () => call(api.GET("/v1/project/plugins")),
    staleTime: Infinity,
  });
