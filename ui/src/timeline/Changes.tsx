import { Columns2, Equal, History, RotateCcw, Undo2 } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import type { FileDiff, GetWhy } from "../api/types";
import type { AskWhy } from "../diff/CodeLine";
import { DiffView } from "../diff/DiffView";
import { count } from "../format/amounts";
import { Button, IconButton } from "../parts/controls";
import { Empty, Notice, Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import type { Part, Restore } from "../restore/RestoreDialog";
import { type Between, useDiff } from "./useDiff";
import { WhyDialog } from "./WhyDialog";

const SIDE_BY_SIDE = "side-by-side";

type Props = {
  title: string;
  about: ReactNode;
  controls: ReactNode;
  between: Between;
  /** How to name the two sides in a choice of what to restore. */
  names: [before: string, after: string];
  onShowHistory: (path: string) => void;
  onRestore: (restore: Restore) => void;
  /** For a session's or a turn's own changes. */
  onTakeBack?: (part: Part) => void;
  children?: ReactNode;
};

/** The right-hand column: a heading, and the diff between two snapshots, or that of an assistant's work. */
export function Changes({ title, about, controls, between, names, children, ...handlers }: Props) {
  const { onShowHistory, onRestore, onTakeBack } = handlers;
  const [sideBySide, setSideBySide] = useState(localStorage.getItem(SIDE_BY_SIDE) === "true");
  const { diff, files, error, load } = useDiff(between);
  const [question, setQuestion] = useState<GetWhy>();
  const [repo, from, to] = [between.repo, diff?.from, diff?.to];
  const askWhy = useCallback<AskWhy>(
    ({ path, old_path }, { sign, text, oldNumber, newNumber }) => {
      const place =
        sign === "-" ? { path: old_path ?? path, line: oldNumber, at: from } : { path, line: newNumber, at: to };
      setQuestion({ repo, text, ...place });
    },
    [repo, from, to],
  );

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
            <Problem error={error} />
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
        onWhy={askWhy}
        onLoadDeferred={({ path }) => load(path)}
        hunkControls={
          onTakeBack &&
          (({ path, old_path }, hunk) => (
            <Button
              className="link"
              aria-label={`Take back the change near line ${hunk.new_start} of ${path}…`}
              onClick={() => onTakeBack({ path, old_path, hunk })}
            >
              Take back…
            </Button>
          ))
        }
        fileControls={(file) => (
          <>
            <IconButton icon={History} label={`History of ${file.path}`} onClick={() => onShowHistory(file.path)} />
            <IconButton icon={RotateCcw} label={`Restore ${file.path}…`} onClick={() => restore(file)} />
            {onTakeBack && (
              <IconButton
                icon={Undo2}
                label={`Take back ${file.path}…`}
                onClick={() => onTakeBack({ path: file.path, old_path: file.old_path })}
              />
            )}
          </>
        )}
      />
      {question && <WhyDialog question={question} onClose={() => setQuestion(undefined)} />}
    </>
  );
}

const NO_FILES: FileDiff[] = [];
