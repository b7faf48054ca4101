import { Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { explain } from "../api/client";
import { capitalised } from "./format";
import { useFocusReturn } from "./useFocusReturn";

type Props = {
  title: string;
  /** What its button says. */
  verb: string;
  isDangerous?: boolean;
  size?: number;
  /** It closes once this has succeeded, and otherwise shows why not. */
  onSubmit: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
};

export function Dialog({ title, verb, isDangerous, size, onSubmit, onClose, children }: Props) {
  const submission = useMutation({ mutationFn: onSubmit, onSuccess: onClose });
  useFocusReturn();
  return (
    <Modal opened title={title} size={size} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submission.mutate();
        }}
      >
        <Stack gap="sm" fz="sm">
          {children}
          {submission.error && (
            <div className="notice" data-tone="bad" role="alert">
              {capitalised(explain(submission.error))}
            </div>
          )}
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" onClick={onClose}>
              Back
            </Button>
            <Button
              type="submit"
              color={isDangerous ? "red" : undefined}
              loading={submission.isPending}
            >
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
