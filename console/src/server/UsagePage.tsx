import { Button } from "@mantine/core";
import { IconChartBar, IconDownload } from "@tabler/icons-react";

import { api, type Api, call } from "../api/client";
import { useMay } from "../api/session";
import { type Column, DataTable } from "../shared/DataTable";
import { count, duration } from "../shared/format";
import { Card, Page } from "../shared/Page";
import { Empty, Loaded } from "../shared/states";
import { useLive, useRunners } from "./queries";

const USAGE: Column<Api["Usage"]>[] = [
  { name: "Month", cell: (own) => own.month },
  { name: "Billing tag", cell: (own) => own.billingTag || <span className="muted">None</span> },
  { name: "Jobs", isNumeric: true, cell: (own) => count(own.jobs) },
  { name: "CPU time", isNumeric: true, cell: (own) => duration(own.cpuSeconds) },
  { name: "Rows read", isNumeric: true, cell: (own) => count(own.rowsRead) },
  { name: "Rows written", isNumeric: true, cell: (own) => count(own.rowsWritten) },
];

const RUNNERS: Column<Api["Runner"]>[] = [
  { name: "Runner", cell: (own) => <b>{own.name}</b> },
  { name: "Kind", cell: (own) => own.kind },
  {
    name: "Where",
    cell: (own) =>
      own.master ?? own.endpoint ?? <span className="muted">On the server's machine</span>,
  },
];

export function UsagePage() {
  const [usage, runners] = [useLive(["usage"], () => call(api.GET("/v1/usage"))), useRunners()];
  const backup = useMay("admin") && (
    <Button
      component="a"
      href="/v1/backup"
      download="penstock.zip"
      variant="default"
      leftSection={<IconDownload size={15} />}
    >
      Download a backup
    </Button>
  );
  return (
    <Page title="Usage" about="What jobs have used, and where they can run." actions={backup}>
      <Card title="By month and billing tag">
        <Loaded query={usage}>
          {(rows) =>
            rows.length > 0 ? (
              <DataTable label="Usage" columns={USAGE} rows={rows} />
            ) : (
              <Empty icon={IconChartBar} title="No job has ended yet" />
            )
          }
        </Loaded>
      </Card>
      <Card title="Runners">
        <Loaded query={runners}>
          {(rows) => <DataTable label="Runners" columns={RUNNERS} rows={rows} />}
        </Loaded>
      </Card>
    </Page>
  );
}
