import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "@xyflow/react/dist/style.css";
import "./styles/base.css";
import "./styles/data.css";
import "./styles/graph.css";
import "./styles/workbench.css";

import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";

import { queries } from "./api/queries";
import { App } from "./App";
import { preload } from "./preload";
import { Boundary } from "./shared/Boundary";
import { theme, variables } from "./theme";

const page = (
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
    <QueryClientProvider client={queries}>
      <Notifications position="bottom-right" limit={3} />
      <Boundary>
        <App />
      </Boundary>
    </QueryClientProvider>
  </MantineProvider>
);
void preload().then(() => createRoot(document.getElementById("root") as HTMLElement).render(page));
