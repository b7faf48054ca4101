import { useSearch } from "wouter";
import { navigate } from "wouter/use-browser-location";

type Changes = Record<string, string | number | null | undefined>;

export function link(path: string, query: Changes = {}, search = ""): string {
  const parameters = new URLSearchParams(search);
  for (const [name, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === "") parameters.delete(name);
    else parameters.set(name, String(value));
  }
  return parameters.size > 0 ? `${path}?${parameters.toString()}` : path;
}

/** Changes the view's link, and adds nothing to the history. */
export function setParameters(changes: Changes): void {
  navigate(link(location.pathname, changes, location.search), { replace: true });
}

export function useParameter(name: string): string | undefined {
  // The router's own copy has been decoded once already.
  useSearch();
  return new URLSearchParams(location.search).get(name) ?? undefined;
}
