import { Group } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconCheck, IconChevronDown, IconChevronRight, IconPlus } from "@tabler/icons-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { Link, useLocation } from "wouter";

import type { Api } from "../api/client";
import { baseName } from "../shared/format";
import { IconButton } from "../shared/IconButton";
import { SearchInput } from "../shared/SearchInput";
import { useIsUnsaved } from "./drafts";
import { FILE_KINDS, verdictOf } from "./files";
import { NewFile } from "./NewFile";
import { fileLink, useChecks } from "./queries";

type File = Api["ProjectFile"];
type Props = { files: File[]; current?: string };

/** With more files, folders start closed. */
const FEW_FILES = 60;

export function FileTree({ files, current }: Props) {
  const [, navigate] = useLocation();
  const [search, setSearch] = useState("");
  const [isCreating, setCreating] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([["mod+K", () => input.current?.select()]], [], true);
  const shown = files.filter((file) => file.path.toLowerCase().includes(search.toLowerCase()));
  function openFirst({ key, ctrlKey, metaKey }: KeyboardEvent) {
    if (key !== "Enter" || ctrlKey || metaKey || !search || !shown[0]) return;
    navigate(fileLink(shown[0].path));
    setSearch("");
    document.getElementById("view")?.focus();
  }
  return (
    <>
      <Group gap={4} mt="sm" wrap="nowrap">
        <SearchInput
          ref={input}
          label="Find a file"
          value={search}
          onSearch={setSearch}
          onKeyDown={openFirst}
        />
        <IconButton label="New file" icon={IconPlus} onClick={() => setCreating(true)} />
      </Group>
      <div className="file-tree">
        <Contents
          // A folder that was closed does not hide what a search finds.
          key={search}
          files={shown}
          folder=""
          current={current}
          startsOpen={shown.length <= FEW_FILES}
        />
        {search && shown.length === 0 && (
          <div className="navigation-link muted">No file matches</div>
        )}
      </div>
      {isCreating && <NewFile onClose={() => setCreating(false)} />}
    </>
  );
}

/** `folder` is empty, or ends in a slash. */
type FolderProps = Props & { folder: string; startsOpen: boolean };

function Contents({ files, folder, ...rest }: FolderProps) {
  const groups = Map.groupBy(files, ({ path }) =>
    path.slice(0, path.indexOf("/", folder.length) + 1),
  );
  return (
    <ul>
      {[...groups].map(
        ([inner, own]) => inner && <Folder key={inner} files={own} folder={inner} {...rest} />,
      )}
      {groups.get("")?.map((file) => (
        <Entry key={file.path} file={file} isCurrent={file.path === rest.current} />
      ))}
    </ul>
  );
}

function Folder(props: FolderProps) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? (props.startsOpen || Boolean(props.current?.startsWith(props.folder)));
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  return (
    <li>
      <button
        type="button"
        className="navigation-link"
        aria-expanded={isOpen}
        onClick={() => setChoice(!isOpen)}
      >
        <Chevron size={15} />
        <span className="clipped">{baseName(props.folder.slice(0, -1))}</span>
      </button>
      {isOpen && <Contents {...props} />}
    </li>
  );
}

const reveal = (element: HTMLElement | null): void =>
  void element?.scrollIntoView({ block: "nearest" });

function Entry({ file: { path, kind }, isCurrent }: { file: File; isCurrent: boolean }) {
  const problems = useChecks().data?.[path]?.problems;
  const verdict = problems && verdictOf(problems);
  const Picture = FILE_KINDS[kind].icon;
  return (
    <li ref={isCurrent ? reveal : undefined}>
      <Link
        href={fileLink(path)}
        className="navigation-link"
        title={path}
        aria-current={isCurrent ? "page" : undefined}
      >
        <Picture size={15} stroke={1.7} />
        <span className="grows file-name">{baseName(path)}</span>
        {useIsUnsaved(path) && <span className="unsaved" role="img" aria-label="Unsaved" />}
        {verdict && (
          <span className="tally" role="img" aria-label={verdict.text} data-tone={verdict.tone}>
            {verdict.tone === "good" ? (
              <IconCheck size={12} stroke={2.5} />
            ) : (
              parseInt(verdict.text)
            )}
          </span>
        )}
      </Link>
    </li>
  );
}
