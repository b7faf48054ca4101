import { useMemo, useState } from "react";

import { nodeId, nodesIn } from "../../graph/model";
import { setParameters, useParameter } from "../../shared/address";

/** What is selected on the canvas. One node alone is part of the view's link. */
export function useSelection(): [string[], (ids: string[]) => void] {
  const node = useParameter("node");
  const [others, setOthers] = useState<string[]>([]);
  function select(ids: string[]) {
    const only = ids.length === 1 ? nodesIn(ids)[0] : undefined;
    setOthers(only ? [] : ids);
    if (only !== (new URLSearchParams(location.search).get("node") ?? undefined))
      setParameters({ node: only });
  }
  return [useMemo(() => (node ? [nodeId(node)] : others), [node, others]), select];
}
