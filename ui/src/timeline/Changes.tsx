import { useQueries } from "@tanstack/react-query";
import { Columns2, Equal, History, RotateCcw } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { callQuery, useCall } from "../api/queries";
import type { Diff, FileDiff, GetDiff } from "../api/types";
import { DiffView } from "../diff/DiffView";
import { count } from "../format/amounts";
import { IconButton } from "../parts/controls";
import { Empty, Notice, Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { useSet } from "../parts/state";
import type { Restore } from "../restore/RestoreDialog";

const SIDE_BY_SIDE = "side-by-side";

type Props = {
  title: string;
  about: ReactNode;
  controls: ReactNode;
  between: GetDiff;
  /** How to name the two sides in a choice of what to restore. */
  names: [before: string, after: string];
  onShowHistory: (path: string) => void;
  onRestore: (restore: Restore) => void;
  children?: ReactNode;
};

/** The right-hand column: a heading, and the diff between two snapshots. */
export function Changes({ title, about, controls, between, names, onShowHistory, onRestore, children }: Props) {
  const [sideBySide, setSideBySide] = useState(localStorage.getItem(SIDE_BY_SIDE) === "true");
  const { data: diff, error } = useCall("diff", between, { gcTime: 0 });

  const [asked, ask] = useSet<string>();
  const { files, problem } = useQueries({
    queries: [...asked].map((path) => callQuery("diff", { repo: between.repo, from: diff?.from, to: diff?.to, path })),
    combine: useCallback(
      (results: { data?: Diff; error: Error | null }[]) => {
        const loaded = new Map(results.flatMap(({ data }) => data?.files ?? []).map((file) => [file.path, file]));
        return {
          files: diff?.files.map((file) => loaded.get(file.path) ?? file),
          problem: results.find((result) => result.error)?.error,
        };
      },
      [diff],
    ),
  });

  function restore({ path, old_path, change }: FileDiff) {
    if (!diff) return;
    const after: Restore["points"] = [[diff.to, names[1]]];
    const before: Restore["points"] = diff.from ? [[diff.from, names[0]]] : [];
    const points = change === "deleted" ? [...before, ...after] : [...after, ...before];
    onRestore({ kind: "restore", points, paths: old_path ? [path, old_path] : [path] });
  }

  function toggleLayout() {
    localStorage.setItem(SIDE_BY_SIDE, String(!sideBySide));
    setSideBySide(!sideBySide);
  }

  return (
    <>
      <header className="changes-head">
        <h2 title={title}>
          <Plain>{title}</Plain>
        </h2>
        <div className="row">
          <IconButton icon={Columns2} label="Side by side" aria-pressed={sideBySide} onClick={toggleLayout} />
          {controls}
        </div>
        <p className="muted">
          {about} {diff && `· ${count(diff.files.length + diff.more_files, "file")}`}
        </p>
      </header>
      <DiffView
        files={files ?? NO_FILES}
        sideBySide={sideBySide}
        sides={diff && { repo: between.repo, from: diff.from, to: diff.to }}
        lead={
          <div className="stack changes-lead">
            {children}
            <Problem error={error ?? problem} />
            {!!diff?.more_files && (
              <Notice>{`${count(diff.more_files, "more file")} changed than are listed. Filter by a folder to see them.`}</Notice>
            )}
            {diff?.note && <Notice tone="warn">{diff.note}</Notice>}
            {diff?.files.length === 0 && !diff.note && (
              <Empty icon={Equal} title="No difference">
                The files are the same before and after.
              </Empty>
            )}
          </div>
        }
        onLoadDeferred={({ path }) => ask(path, true)}
        fileControls={(file) => (
          <>
            <IconButton icon={History} label={`History of ${file.path}`} onClick={() => onShowHistory(file.path)} />
            <IconButton icon={RotateCcw} label={`Restore ${file.path}…`} onClick={() => restore(file)} />
          </>
        )}
      />
    </>
  );
}

const NO_FILES: FileDiff[] = [];
