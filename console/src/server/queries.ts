import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";

import { api, type Api, call, everyItem, type Page, type Paging } from "../api/client";
import { queries } from "../api/queries";

const LIVE_MILLISECONDS = 2000;

export const pipelineLink = (name: string): string => `/pipelines/${name}`;
export const catalogLink = (name: string): string => `/catalogs/${name}`;
export const jobLink = (id: string): string => `/jobs/${id}`;

export const isLive = (job: { state: Api["JobState"] }): boolean =>
  job.state === "starting" || job.state === "running";
export const pathOf = (version: Api["Version"]) => ({
  pipeline: version.pipeline,
  version: String(version.number),
});

/** After a change, all that is shown is read again. */
export const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey: ["live"] });

/** It is read again and again while it is shown, for as long as `goesOn` holds. */
export const useLive = <T>(
  key: unknown[],
  read: () => Promise<T>,
  goesOn: (data: T) => boolean = () => true,
) =>
  useQuery({
    queryKey: ["live", ...key],
    queryFn: read,
    refetchInterval: ({ state }) =>
      state.data !== undefined && goesOn(state.data) && LIVE_MILLISECONDS,
  });

/** What never changes is read once. */
export const useFixed = <T>(key: unknown[], read: () => Promise<T>, enabled = true) =>
  useQuery({ queryKey: ["fixed", ...key], queryFn: read, staleTime: Infinity, enabled });

/** A long list, which is read as far as it is scrolled. Only a list of one page keeps itself fresh. */
export function usePaged<T>(key: unknown[], read: (query: Paging) => Promise<Page<T>>) {
  const query = useInfiniteQuery({
    queryKey: ["live", ...key],
    queryFn: ({ pageParam: cursor }) => read({ cursor, limit: cursor === undefined ? 200 : 1000 }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
    refetchInterval: ({ state }) =>
      state.data !== undefined &&
      (state.data.pages.length === 1 || state.error !== null) &&
      LIVE_MILLISECONDS,
    gcTime: 0,
  });
  const { hasNextPage, fetchNextPage, error, refetch, isFetching } = query;
  const data = useMemo(() => query.data?.pages.flatMap((page) => page.items), [query.data]);
  const more = useCallback(
    () => void (hasNextPage && !isFetching && !error && fetchNextPage()),
    [hasNextPage, isFetching, error, fetchNextPage],
  );
  return { data, error, refetch, more, hasMore: hasNextPage };
}

export const usePipelines = () =>
  useLive(["pipelines"], () =>
    everyItem((query) => api.GET("/v1/pipelines", { params: { query } })),
  );

export const useCatalogs = () =>
  useLive(["catalogs"], () => everyItem((query) => api.GET("/v1/catalogs", { params: { query } })));

export const useRunners = () => useFixed(["runners"], () => call(api.GET("/v1/runners")));

export const templateOf = (version: Api["Version"]) =>
  call(
    api.GET("/v1/template-versions/{id}", {
      params: { path: { id: version.settings.templateVersionId } },
    }),
  );

export const filesOf = (id: string) =>
  call(api.GET("/v1/packages/{package}/files", { params: { path: { package: id } } }));

export const textOf = (id: string, path: string) =>
  call(
    api.GET("/v1/packages/{package}/text", { params: { path: { package: id }, query: { path } } }),
  );
