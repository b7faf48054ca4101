import { ActionIcon, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ComponentProps } from "react";

type Props = { label: string; keys?: string; icon: Icon } & Omit<
  ComponentProps<"button">,
  "color" | "style"
>;

export function IconButton({ label, keys, icon: Picture, ...button }: Props) {
  return (
    <Tooltip label={keys ? `${label} (${keys})` : label}>
      <ActionIcon
        className="icon-button"
        variant="subtle"
        color="gray"
        aria-label={label}
        {...button}
      >
        <Picture size={17} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}
