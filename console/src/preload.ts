import { queries, VISITOR } from "./api/queries";
import { fetchVisitor } from "./api/session";
import { adopt, draftOf } from "./project/drafts";
import { projectQuery, readFile } from "./project/queries";

const PATIENCE_MILLISECONDS = 300;

async function load(): Promise<void> {
  const { kind, token } = await queries.fetchQuery({ queryKey: VISITOR, queryFn: fetchVisitor });
  if (!token || kind !== "project") return;
  const path = location.pathname === "/edit" && new URLSearchParams(location.search).get("file");
  const [document] = await Promise.all([path && readFile(path), queries.fetchQuery(projectQuery)]);
  if (path && document && !draftOf(path)) adopt(path, document);
}

/** Fetches what the first view needs, so that it is drawn once. The view itself shows any error. */
export const preload = (): Promise<unknown> =>
  Promise.race([
    load().catch(() => undefined),
    new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS)),
  ]);
