import { lazy, Suspense } from "react";

import { Loading } from "../../shared/states";
import type { CodeProps } from "./CodeMirror";

const CodeMirror = lazy(() => import("./CodeMirror"));

/** The editor is fetched when it is first needed. */
export const Code = (props: CodeProps) => (
  <Suspense fallback={<Loading />}>
    <CodeMirror {...props} />
  </Suspense>
);
