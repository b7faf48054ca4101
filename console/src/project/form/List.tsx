import { Button, Group, Tooltip } from "@mantine/core";
import { IconChevronDown, IconChevronRight, IconPlus, IconWand, IconX } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type CSSProperties, Fragment, use, useState } from "react";

import { IconButton } from "../../shared/IconButton";
import { Failure } from "../../shared/states";
import { type Change, SurroundingsContext } from "./context";
import { WholeForm } from "./Form";
import { Input } from "./Input";
import { meaningOf } from "./meanings";
import { type Setting, withDefaults } from "./settings";
import { editList, lastName, listAt, type Tag, textAt } from "./tags";

const COLUMNS = 3;
const ROWS_AT_ONCE = 40;

/** With `place`, the setting is a list of values, of which this is one. */
type Column = { setting: Setting; label: string; place?: number };

/** It needs a line of its own. */
const isCode = (setting: Setting): boolean => meaningOf(setting) === "script";

/** Items that are lists of values make a table, with a column for each of the owner's fields. */
function columnsOf(inner: Setting[], owner: Tag, items: Tag[]): Column[] {
  const [first] = inner;
  if (first?.kind === "list" && first.inner()[0]?.path === ".") {
    const names = listAt(owner, "fields/field").map((field) => textAt(field, "name"));
    const length = items.reduce(
      (most, item) => Math.max(most, listAt(item, first.path).length),
      names.length,
    );
    return Array.from({ length }, (_, place) => ({
      setting: first,
      place,
      label: names[place] || `Value ${place + 1}`,
    }));
  }
  const fits = ({ kind }: Setting) =>
    kind === "text" ||
    kind === "choice" ||
    (inner.length === 1 && (kind === "number" || kind === "flag"));
  return inner
    .filter((setting) => fits(setting) && !isCode(setting))
    .slice(0, COLUMNS)
    .map((setting) => ({ setting, label: setting.label }));
}

function Cell({
  column: { setting, place },
  item,
  onChange,
  name,
}: {
  column: Column;
  item: Tag;
  onChange: Change;
  name: string;
}) {
  if (place === undefined)
    return <Input setting={setting} tag={item} onChange={onChange} name={name} />;
  const blank = { name: lastName(setting.path) };
  const changeValue: Change = (edit, topic) =>
    onChange(
      (own) =>
        editList(own, setting.path, (all) =>
          Array.from({ length: Math.max(all.length, place + 1) }, (_, at) =>
            at === place ? edit(all[at] ?? blank) : (all[at] ?? blank),
          ),
        ),
      topic,
    );
  return (
    <Input
      setting={setting.inner()[0] as Setting}
      tag={listAt(item, setting.path)[place] ?? blank}
      onChange={changeValue}
      name={name}
    />
  );
}

/** Each item is a row with its first settings, and opens to show all of them at full width. */
export function List({ setting, tag, onChange }: { setting: Setting; tag: Tag; onChange: Change }) {
  const { path, label } = setting;
  const [items, inner] = [listAt(tag, path), setting.inner()];
  const [opened, setOpened] = useState<number>();
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const columns = columnsOf(inner, tag, items);
  // Code and lists of values are shown in full already.
  const whole = inner.filter(
    (own) =>
      isCode(own) || columns.some(({ setting, place }) => setting === own && place !== undefined),
  );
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
      <div className="items" style={{ "--columns": columns.length } as CSSProperties}>
        {items.length > 0 && (
          <div className="item heads" aria-hidden>
            {columns.map((own, at) => (
              <span key={at} className="clipped" title={own.setting.help}>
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
                {columns.map((own, at) => (
                  <Cell
                    key={at}
                    column={own}
                    item={item}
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
              {inner.filter(isCode).map((own) => (
                <div key={own.path} className="item-code">
                  <Input
                    setting={own}
                    tag={item}
                    onChange={changeItem}
                    name={`${own.label} of ${row}`}
                  />
                </div>
              ))}
              {isOpen && (
                <div className="form nested">
                  <WholeForm
                    besides={whole.map((own) => own.path)}
                    settings={inner.filter((own) => !whole.includes(own))}
                    tag={item}
                    onChange={changeItem}
                  />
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
      </div>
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
