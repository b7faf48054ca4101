import { Button } from "@mantine/core";
import { useDidUpdate, useHotkeys } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import {
  IconAdjustmentsHorizontal,
  IconArrowBackUp,
  IconArrowForwardUp,
  IconPlayerPlayFilled,
  IconPlayerStopFilled,
} from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";

import { setParameters } from "../../shared/address";
import { baseName } from "../../shared/format";
import { IconButton } from "../../shared/IconButton";
import { isUnsaved, redo, undo, unsavedPaths } from "../drafts";
import { CheckStatus } from "../files";
import { RunOptions } from "./RunOptions";
import type { Work } from "./useWork";

export function Toolbar({ work, children }: { work: Work; children: ReactNode }) {
  const { path, draft, save, run, setup, analysis } = work;
  const [showsOptions, setShowsOptions] = useState(false);
  const [hasEdits, isRunning] = [isUnsaved(draft), run.state === "running"];
  const isWatching = useRef(false);
  function start() {
    if (isRunning || run.start.isPending || !work.canRun) return;
    const others = unsavedPaths().filter((own) => own !== path);
    if (others.length > 0)
      notifications.show({
        color: "yellow",
        title: "The run does not see unsaved edits of other files",
        message: others.join(", "),
        autoClose: 10_000,
      });
    isWatching.current = true;
    setParameters({ panel: /\.hwf$/i.test(path) ? "log" : "counters" });
    save.mutate(undefined, { onSuccess: () => run.start.mutate(setup) });
  }
  useDidUpdate(() => {
    if (isWatching.current && run.ended?.state === "failed") setParameters({ panel: "problems" });
  }, [run.ended]);
  const outsideDialogs = (act: () => void) => (event: KeyboardEvent) => {
    // A search box keeps its own undo.
    const spared = /^[yz]$/i.test(event.key) ? ", [type=search], .cm-panels" : "";
    if ((event.target as Element).closest(`[role=dialog]${spared}`)) return;
    event.preventDefault();
    // An input that commits when it is left must have done so.
    if (event.target instanceof HTMLInputElement && event.target.dataset.commits)
      event.target.blur();
    act();
  };
  const keys = {
    "mod+S": () => save.mutate(),
    "mod+Enter": start,
    "mod+Z": () => undo(path),
    "mod+shift+Z": () => redo(path),
    "mod+Y": () => redo(path),
  };
  useHotkeys(
    Object.entries(keys).map(([key, act]) => [key, outsideDialogs(act), { preventDefault: false }]),
    [],
    true,
  );
  return (
    <header className="toolbar">
      <h1 className="clipped">
        <span className="muted">{path.slice(0, -baseName(path).length)}</span>
        {baseName(path)}
      </h1>
      {analysis.data && !(work.isSpec && hasEdits) && (
        <CheckStatus problems={analysis.data.problems} />
      )}
      <span className="grows" />
      {children}
      <IconButton
        label="Undo"
        keys="Ctrl+Z"
        icon={IconArrowBackUp}
        disabled={draft.past.length === 0}
        onClick={() => undo(path)}
      />
      <IconButton
        label="Redo"
        keys="Ctrl+Shift+Z"
        icon={IconArrowForwardUp}
        disabled={draft.future.length === 0}
        onClick={() => redo(path)}
      />
      <Button variant="default" w={68} px={0} disabled={!hasEdits} onClick={() => save.mutate()}>
        {hasEdits ? "Save" : "Saved"}
      </Button>
      <Button
        variant="default"
        aria-label={`Run options: ${setup.runner ?? "default runner"}`}
        leftSection={<IconAdjustmentsHorizontal size={15} />}
        onClick={() => setShowsOptions(true)}
      >
        {setup.runner ?? "Options"}
      </Button>
      {isRunning ? (
        <Button
          color="red"
          leftSection={<IconPlayerStopFilled size={13} />}
          onClick={() => run.stop.mutate()}
        >
          Stop
        </Button>
      ) : (
        <Button
          leftSection={<IconPlayerPlayFilled size={13} />}
          disabled={!work.canRun}
          onClick={start}
        >
          {hasEdits ? "Save and run" : "Run"}
        </Button>
      )}
      {showsOptions && <RunOptions work={work} onClose={() => setShowsOptions(false)} />}
    </header>
  );
}
