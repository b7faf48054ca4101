import { TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import type { ComponentPropsWithRef } from "react";

type Props = { label: string; onSearch: (text: string) => void } & Pick<
  ComponentPropsWithRef<"input">,
  "ref" | "value" | "onKeyDown"
>;

export function SearchInput({ label, onSearch, ...input }: Props) {
  return (
    <TextInput
      flex="0 1 260px"
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={14} />}
      onChange={(event) => onSearch(event.target.value)}
      {...input}
    />
  );
}
