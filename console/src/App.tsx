import { useQuery } from "@tanstack/react-query";

import { VISITOR } from "./api/queries";
import { fetchVisitor, TokenContext } from "./api/session";
import { ProjectApp } from "./project/ProjectApp";
import { ServerApp } from "./server/ServerApp";
import { SignIn } from "./shared/SignIn";
import { Loaded } from "./shared/states";

export function App() {
  const visitor = useQuery({ queryKey: VISITOR, queryFn: fetchVisitor });
  return (
    <Loaded query={visitor}>
      {({ kind, token }) =>
        token ? (
          <TokenContext value={token}>
            {kind === "project" ? <ProjectApp /> : <ServerApp />}
          </TokenContext>
        ) : (
          <SignIn isProject={kind === "project"} />
        )
      }
    </Loaded>
  );
}
