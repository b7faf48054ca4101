import { IconFlask, IconHome } from "@tabler/icons-react";
import { Route, Switch } from "wouter";

import { useParameter } from "../shared/address";
import { Boundary } from "../shared/Boundary";
import { NavigationLink, Shell } from "../shared/Shell";
import { NoSuchView } from "../shared/states";
import { FileTree } from "./FileTree";
import { FileView } from "./FileView";
import { Home } from "./Home";
import { useProject } from "./queries";
import { TestsPage } from "./Tests";

const LOOK_MILLISECONDS = 3000;

export function ProjectApp() {
  const project = useProject(LOOK_MILLISECONDS);
  const file = useParameter("file");
  const { name, environment } = project.data ?? {};
  const navigation = (
    <>
      <NavigationLink href="/" icon={IconHome}>
        Project
      </NavigationLink>
      <NavigationLink href="/tests" icon={IconFlask}>
        Unit tests
      </NavigationLink>
      <FileTree files={project.data?.files ?? []} current={file} />
    </>
  );
  const footer = (
    <span className="grows clipped muted">{[name, environment].filter(Boolean).join(" · ")}</span>
  );
  return (
    <Shell navigation={navigation} footer={footer} outage={project.data ? project.error : null}>
      <Switch>
        <Route path="/" component={Home} />
        <Route path="/tests" component={TestsPage} />
        <Route path="/edit">
          {file ? (
            <Boundary key={file}>
              <FileView path={file} />
            </Boundary>
          ) : (
            <NoSuchView />
          )}
        </Route>
        <Route component={NoSuchView} />
      </Switch>
    </Shell>
  );
}
