import { Button } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconFileAlert } from "@tabler/icons-react";
import { useIsMutating, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { isRefusal } from "../api/client";
import { baseName } from "../shared/format";
import { Failure, Loading } from "../shared/states";
import { adopt, draftOf, isUnsaved, useDraft } from "./drafts";
import { HopEditor } from "./hop/HopEditor";
import { readFile, useProject } from "./queries";
import { useSave } from "./saving";
import { TextEditor } from "./sql/TextEditor";

type ConflictProps = { verb: string; onResolve: () => void; children: string };

const Conflict = ({ verb, onResolve, children }: ConflictProps) => (
  <div className="banner" data-tone="wary" role="alert">
    <IconFileAlert size={16} />
    <span className="grows">{children}</span>
    <Button variant="default" flex="none" onClick={onResolve}>
      {verb}
    </Button>
  </div>
);

export function FileView({ path }: { path: string }) {
  useDocumentTitle(`${baseName(path)} · penstock`);
  const project = useProject();
  const draft = useDraft(path);
  const stamp = project.data?.files.find((file) => file.path === path)?.stamp;
  const disk = useQuery({
    queryKey: ["file", path, stamp],
    // What was read counts only against the revision that the editor had when it was asked for.
    queryFn: async () => ({
      askedAt: draftOf(path)?.revision,
      document: await readFile(path),
    }),
    enabled: !project.isPending,
    gcTime: 0,
  });
  const isSaving = useIsMutating({ mutationKey: ["save", path] }) > 0;
  const restore = useSave(path, true);
  const { askedAt, document } = disk.data ?? {};
  const hasEdits = isUnsaved(draft);
  const isGone = isRefusal(disk.error, "not_found");
  const isMended =
    document && draft && !hasEdits && "root" in document.content && "text" in draft.content;
  const differs = document?.revision !== draft?.revision || isMended;
  const newer = !isSaving && askedAt === draft?.revision && differs ? document : undefined;
  useEffect(() => {
    if (newer && !hasEdits) adopt(path, newer);
  }, [path, newer, hasEdits]);

  if (disk.error && !hasEdits && (!draft || !stamp))
    return <Failure error={disk.error} retry={disk.refetch} />;
  if (!draft) return <Loading />;
  return (
    <>
      {isGone ? (
        <Conflict verb="Create it again" onResolve={() => restore.mutate()}>
          This file is no longer on disk, so your edits cannot be saved.
        </Conflict>
      ) : (
        newer &&
        hasEdits && (
          <Conflict verb="Load the file" onResolve={() => adopt(path, newer)}>
            This file has changed on disk, so your edits cannot be saved over it. After loading it,
            Undo brings your version back.
          </Conflict>
        )
      )}
      {"root" in draft.content ? (
        <HopEditor path={path} draft={draft} root={draft.content.root} />
      ) : (
        <TextEditor path={path} draft={draft} text={draft.content.text} />
      )}
    </>
  );
}
