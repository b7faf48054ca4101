import {
  IconChartBar,
  IconKey,
  IconLayoutDashboard,
  IconListDetails,
  IconLogout,
  IconStack2,
} from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { use } from "react";
import { Route, Switch } from "wouter";

import { api, call } from "../api/client";
import { queries } from "../api/queries";
import { TokenContext, useMay } from "../api/session";
import { IconButton } from "../shared/IconButton";
import { NavigationLink, Shell } from "../shared/Shell";
import { NoSuchView } from "../shared/states";
import { CatalogPage } from "./CatalogPage";
import { CatalogsPage } from "./CatalogsPage";
import { JobPage } from "./JobPage";
import { JobsPage } from "./Jobs";
import { Overview } from "./Overview";
import { PipelinePage } from "./PipelinePage";
import { useLive } from "./queries";
import { TokensPage } from "./TokensPage";
import { UsagePage } from "./UsagePage";

export function ServerApp() {
  const token = use(TokenContext);
  const session = useLive(["session"], () => call(api.GET("/v1/session")));
  const signOut = useMutation({
    mutationFn: () => call(api.DELETE("/v1/session")),
    onSuccess: () => {
      queries.clear();
      location.assign("/");
    },
    meta: { failure: "You are still signed in" },
  });
  const navigation = (
    <>
      <NavigationLink href="/" icon={IconLayoutDashboard}>
        Pipelines
      </NavigationLink>
      <NavigationLink href="/jobs" icon={IconListDetails}>
        Jobs
      </NavigationLink>
      <NavigationLink href="/catalogs" icon={IconStack2}>
        Catalogs
      </NavigationLink>
      <NavigationLink href="/usage" icon={IconChartBar}>
        Usage
      </NavigationLink>
      {useMay("admin") && (
        <NavigationLink href="/tokens" icon={IconKey}>
          Tokens
        </NavigationLink>
      )}
    </>
  );
  const footer = (
    <>
      <span className="grows clipped">
        <b>{token?.name}</b>{" "}
        {token?.name !== token?.role && <span className="muted">{token?.role}</span>}
      </span>
      <IconButton label="Sign out" icon={IconLogout} onClick={() => signOut.mutate()} />
    </>
  );
  return (
    <Shell navigation={navigation} footer={footer} outage={session.error}>
      <Switch>
        <Route path="/" component={Overview} />
        <Route path="/pipelines/:name">{({ name }) => <PipelinePage name={name} />}</Route>
        <Route path="/jobs" component={JobsPage} />
        <Route path="/jobs/:id">{({ id }) => <JobPage id={id} />}</Route>
        <Route path="/catalogs" component={CatalogsPage} />
        <Route path="/catalogs/:name">{({ name }) => <CatalogPage name={name} />}</Route>
        <Route path="/usage" component={UsagePage} />
        <Route path="/tokens" component={TokensPage} />
        <Route component={NoSuchView} />
      </Switch>
    </Shell>
  );
}
