import { Button, EmptyState, Skeleton, Stack } from "@mantine/core";
import { type Icon, IconAlertTriangle, IconLock, IconMapQuestion } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { explain, Faulty, isRefusal } from "../api/client";
import { capitalised } from "./format";
import { ProblemList } from "./ProblemList";

type EmptyProps = { icon: Icon; title: string; children?: ReactNode; action?: ReactNode };

export function Empty({ icon: Picture, title, children, action }: EmptyProps) {
  return (
    <div className="state">
      <EmptyState
        size="sm"
        icon={<Picture stroke={1.5} />}
        withIndicatorBackground
        title={title}
        description={children}
      >
        {action && <EmptyState.Actions>{action}</EmptyState.Actions>}
      </EmptyState>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  if (error instanceof Faulty) return <ProblemList problems={[error.problem]} />;
  const message = capitalised(explain(error));
  if (isRefusal(error, "not_found"))
    return (
      <Empty icon={IconMapQuestion} title="Not found">
        {message}
      </Empty>
    );
  if (isRefusal(error, "forbidden"))
    return (
      <Empty icon={IconLock} title="Not allowed">
        {message}
      </Empty>
    );
  const action = retry && (
    <Button variant="default" onClick={() => void retry()}>
      Try again
    </Button>
  );
  return (
    <Empty icon={IconAlertTriangle} title="This could not be loaded" action={action}>
      {message}
    </Empty>
  );
}

export function Loading() {
  return (
    <Stack className="loading" role="status" aria-label="Loading" p="lg" gap="sm">
      {[35, 90, 75, 82].map((width) => (
        <Skeleton key={width} h={14} w={`${width}%`} />
      ))}
    </Stack>
  );
}

type LoadedProps<T> = {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
};

/** What has been loaded stays while a refresh fails. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  const isGone = query.error instanceof Faulty || isRefusal(query.error, "not_found");
  if (query.data !== undefined && !isGone) return children(query.data);
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
}

export const NoSuchView = () => (
  <Empty icon={IconMapQuestion} title="Not found">
    There is no view at this address.
  </Empty>
);
