import "./approvals.css";
import { type ReactNode, useCallback, useState } from "react";
import type { GetWhy, Preview } from "../api/types";
import type { AskWhy } from "../diff/CodeLine";
import { DiffView } from "../diff/DiffView";
import { count } from "../format/amounts";
import { Badge } from "../parts/figures";
import { Notices } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { WhyDialog } from "../timeline/WhyDialog";
import { CommandsView } from "./CommandsView";

type Props = {
  preview: Preview;
  /** With this, the lines that the files now have can be asked why. */
  repo?: string;
  /** The changes are in the files already, as a commit's are. */
  isWritten?: boolean;
  /** The files that the person has unticked. */
  leftOut: ReadonlySet<string>;
  onLeaveOut?: (path: string, leftOut: boolean) => void;
  children?: ReactNode;
};

/** Exactly what would happen: the commands that would run, or warnings and then files. */
export function PreviewView({ preview, repo, isWritten, leftOut, onLeaveOut, children }: Props) {
  const [question, setQuestion] = useState<GetWhy>();
  const askWhy = useCallback<AskWhy>(
    ({ path, old_path }, { text, oldNumber, newNumber }) => {
      const place = isWritten ? { path, line: newNumber } : { path: old_path ?? path, line: oldNumber };
      if (repo) setQuestion({ repo, text, ...place });
    },
    [repo, isWritten],
  );
  const { warnings, commands, left_alone: leftAlone, uncertain, by_command: byCommand } = preview;
  if (commands.length > 0) {
    return (
      <CommandsView commands={commands} warnings={warnings}>
        {children}
      </CommandsView>
    );
  }
  const lead = (warnings.length > 0 || leftAlone.length > 0 || children) && (
    <div className="stack preview-lead">
      {children}
      <Notices tone="warn" texts={warnings} />
      {leftAlone.length > 0 && (
        <details open={leftAlone.length <= 3}>
          <summary>{count(leftAlone.length, "file")} will be left alone</summary>
          {leftAlone.map(({ path, reason }) => (
            <p key={path} className="small muted">
              <Plain oneLine>{`${path}: ${reason}`}</Plain>
            </p>
          ))}
        </details>
      )}
    </div>
  );
  return (
    <>
      {question && <WhyDialog question={question} onClose={() => setQuestion(undefined)} />}
      <DiffView
        onWhy={repo ? askWhy : undefined}
        unwritten={isWritten ? "-" : "+"}
        files={preview.files}
        guardEnd
        lead={lead}
        fileControls={({ path }) => (
          <>
            {uncertain.includes(path) && <Badge tone="warn">may be your own edit</Badge>}
            {byCommand.includes(path) && <Badge tone="plain">changed during a command</Badge>}
            {preview.choosable && onLeaveOut && (
              <input
                className="include"
                type="checkbox"
                aria-label={`Include ${path}`}
                checked={!leftOut.has(path)}
                onChange={(event) => onLeaveOut(path, !event.target.checked)}
              />
            )}
          </>
        )}
      />
    </>
  );
}
