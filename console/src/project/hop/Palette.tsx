import { Modal, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { type KeyboardEvent, useEffect, useId, useState } from "react";

import { appearanceOf, FAMILIES } from "../../graph/appearance";
import { Emblem } from "../../graph/nodes";
import { Empty } from "../../shared/states";
import { useFocusReturn } from "../../shared/useFocusReturn";
import type { Plugin, Plugins } from "./plugins";

type Props = {
  noun: string;
  after?: string;
  plugins: Plugins;
  onPick: (plugin: Plugin) => void;
  onClose: () => void;
};

// prettier-ignore
const USUAL = ["CSVInput", "TableInput", "FilterRows", "SelectValues", "Calculator", "StreamLookup", "MemoryGroupBy", "TextFileOutput", "TableOutput", "PIPELINE", "WORKFLOW", "SUCCESS", "ABORT"];

/** Matches in a name come before those in a description. Without a search, the usual ones lead. */
function matching(plugins: Plugins, search: string): Plugin[] {
  const wanted = search.toLowerCase().trim();
  const rank = ({ id, title, summary }: Plugin) => {
    if (!wanted)
      return USUAL.includes(id)
        ? USUAL.indexOf(id)
        : USUAL.length + FAMILIES.indexOf(appearanceOf(id).family);
    const names = `${title} ${id}`.toLowerCase();
    const hasAll = (text: string) => wanted.split(/\s+/).every((word) => text.includes(word));
    return [
      names.startsWith(wanted),
      hasAll(names),
      hasAll(`${names} ${appearanceOf(id).family} ${summary}`.toLowerCase()),
    ].indexOf(true);
  };
  const ranked = [...new Set(plugins.values())]
    .map((plugin) => ({ plugin, rank: rank(plugin) }))
    .filter((own) => own.rank >= 0);
  return ranked
    .sort((a, b) => a.rank - b.rank || a.plugin.title.localeCompare(b.plugin.title))
    .map((own) => own.plugin);
}

export function Palette({ noun, after, plugins, onPick, onClose }: Props) {
  const [search, setSearch] = useState("");
  const [active, setActive] = useState(0);
  const [list, found] = [useId(), matching(plugins, search)];
  useFocusReturn();
  useEffect(
    () => void document.getElementById(`${list}-${active}`)?.scrollIntoView({ block: "nearest" }),
    [list, active],
  );
  function pick(plugin?: Plugin) {
    if (!plugin) return;
    onPick(plugin);
    onClose();
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (step !== undefined) setActive((active + step) % found.length || 0);
    else if (event.key === "Enter") pick(found[active]);
    else return;
    event.preventDefault();
  }
  return (
    <Modal opened size={620} title={after ? `Add after ${after}` : `Add ${noun}`} onClose={onClose}>
      <TextInput
        data-autofocus
        size="sm"
        role="combobox"
        aria-expanded={found.length > 0}
        aria-controls={list}
        aria-activedescendant={found[active] && `${list}-${active}`}
        aria-label={`Search the ${noun}s`}
        placeholder={`Search ${new Set(plugins.values()).size} ${noun}s`}
        leftSection={<IconSearch size={16} />}
        value={search}
        onChange={(event) => {
          setSearch(event.target.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div
        className="palette-list"
        id={list}
        role={found.length > 0 ? "listbox" : undefined}
        aria-label={found.length > 0 ? `The ${noun}s` : undefined}
      >
        {found.map((plugin, index) => (
          <div
            key={plugin.id}
            id={`${list}-${index}`}
            className="palette-option"
            role="option"
            aria-selected={index === active}
            onMouseMove={() => setActive(index)}
            onClick={() => pick(plugin)}
          >
            <Emblem kind={plugin.id} />
            <div className="grows">
              <b>{plugin.title}</b>
              <div className="muted clipped">{plugin.summary}</div>
            </div>
            <span className="muted">{appearanceOf(plugin.id).family}</span>
          </div>
        ))}
        {found.length === 0 && <Empty icon={IconSearch} title={`No ${noun} matches`} />}
      </div>
    </Modal>
  );
}
