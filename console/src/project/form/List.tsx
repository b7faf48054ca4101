import { Button, Group, Tooltip } from "@mantine/core";
import { IconChevronDown, IconChevronRight, IconPlus, IconWand, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { Fragment, use, useState } from "react";

import { IconButton } from "../../shared/IconButton";
import { Failure } from "../../shared/states";
import { type Change, SurroundingsContext } from "./context";
import { Form } from "./Form";
import { Input } from "./Input";
import { type Setting, withDefaults } from "./settings";
import { editList, lastName, listAt, type Tag } from "./tags";

const COLUMNS = 3;
const ROWS_AT_ONCE = 40;

/** Each item is a row with its first settings, and opens to show the rest. */
export function List({ setting, tag, onChange }: { setting: Setting; tag: Tag; onChange: Change }) {
  const { path, label } = setting;
  const [items, inner] = [listAt(tag, path), setting.inner()];
  const [opened, setOpened] = useState<number>();
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const columns = inner
    .filter((own) => ["text", "choice"].includes(own.kind) || inner.length === 1)
    .filter((own) => own.kind !== "list")
    .slice(0, COLUMNS);
  const rest = inner.filter((own) => !columns.includes(own));
  const change = (edit: (all: Tag[]) => Tag[], topic?: string) =>
    onChange((own) => editList(own, path, edit), topic);
  const source = use(SurroundingsContext).fieldSource(setting);
  const filling = useMutation({
    mutationFn: async () => source?.fill(items),
    onSuccess: (all) => all && change(() => all),
  });
  function move(from: number, to: number) {
    change((all) => all.toSpliced(from, 1).toSpliced(to, 0, all[from] as Tag));
    setOpened(to);
  }
  function add() {
    change((all) => [...all, withDefaults({ name: lastName(path) }, inner)]);
    setLimit(Math.max(limit, items.length + 1));
  }
  return (
    <>
      {items.length > 0 && (
        <div className="item heads" aria-hidden>
          {columns.map((own) => (
            <span key={own.path} className="clipped" title={own.help}>
              {own.label}
            </span>
          ))}
        </div>
      )}
      {items.slice(0, limit).map((item, index) => {
        const [row, isOpen] = [`${label} ${index + 1}`, opened === index];
        const changeItem: Change = (edit, topic) =>
          change((all) => all.map((own, at) => (at === index ? edit(own) : own)), topic);
        return (
          <Fragment key={index}>
            <div className="item">
              <IconButton
                label={`More of ${row}`}
                aria-expanded={isOpen}
                icon={isOpen ? IconChevronDown : IconChevronRight}
                onClick={() => setOpened(isOpen ? undefined : index)}
              />
              {columns.map((own) => (
                <Input
                  key={own.path}
                  setting={own}
                  tag={item}
                  onChange={changeItem}
                  name={`${own.label} of ${row}`}
                />
              ))}
              <IconButton
                label={`Remove ${row}`}
                icon={IconX}
                onClick={() => {
                  change((all) => all.toSpliced(index, 1));
                  setOpened(undefined);
                }}
              />
            </div>
            {isOpen && (
              <div className="form nested">
                <Form settings={rest} tag={item} onChange={changeItem} />
                <Group gap={6}>
                  <Button
                    variant="default"
                    size="compact-xs"
                    disabled={index === 0}
                    onClick={() => move(index, index - 1)}
                  >
                    Move up
                  </Button>
                  <Button
                    variant="default"
                    size="compact-xs"
                    disabled={index === items.length - 1}
                    onClick={() => move(index, index + 1)}
                  >
                    Move down
                  </Button>
                </Group>
              </div>
            )}
          </Fragment>
        );
      })}
      <Group gap={6} mt={8}>
        <Button
          variant="default"
          size="compact-xs"
          aria-label={`Add to ${label}`}
          leftSection={<IconPlus size={13} />}
          onClick={add}
        >
          Add
        </Button>
        {source && (
          <Tooltip label={source.description}>
            <Button
              variant="default"
              size="compact-xs"
              leftSection={<IconWand size={13} />}
              loading={filling.isPending}
              onClick={() => filling.mutate()}
            >
              Get fields
            </Button>
          </Tooltip>
        )}
        {items.length > limit && (
          <Button variant="subtle" size="compact-xs" onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
            Show more of {items.length}
          </Button>
        )}
      </Group>
      {filling.error && <Failure error={filling.error} />}
    </>
  );
}
