import { createContext, use } from "react";

import { api, type Api, call } from "./client";

const ROLES: Api["Role"][] = ["viewer", "operator", "deployer", "admin"];

export const TokenContext = createContext<Api["Token"] | null>(null);

export function useMay(needed: Api["Role"]): boolean {
  const token = use(TokenContext);
  return token !== null && ROLES.indexOf(token.role) >= ROLES.indexOf(needed);
}

/** Trades a token for a cookie, which scripts cannot read. */
export async function signIn(secret: string): Promise<boolean> {
  if (!/^[!-~]+$/.test(secret)) return false;
  const headers = { Authorization: `Bearer ${secret}` };
  const { token } = await call(api.GET("/v1/visitor", { headers }));
  if (token) await call(api.POST("/v1/session", { headers }));
  return Boolean(token);
}

/** Spends the token in the address, if `penstock ui` has put one there. */
export async function fetchVisitor(): Promise<Api["Visitor"]> {
  const visitor = await call(api.GET("/v1/visitor"));
  const address = new URL(location.href);
  const ticket = address.searchParams.get("token");
  if (!ticket || visitor.kind !== "project") return visitor;
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  return (await signIn(ticket)) ? call(api.GET("/v1/visitor")) : visitor;
}
