import "./approvals.css";
import type { ReactNode } from "react";
import type { Preview } from "../api/types";
import { DiffView } from "../diff/DiffView";
import { count } from "../format/amounts";
import { Badge } from "../parts/figures";
import { Notices } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { CommandsView } from "./CommandsView";

type Props = {
  preview: Preview;
  /** The files that the person has unticked. */
  leftOut: ReadonlySet<string>;
  onLeaveOut?: (path: string, leftOut: boolean) => void;
  children?: ReactNode;
};

/** Exactly what would happen: the commands that would run, or warnings and then files. */
export function PreviewView({ preview, leftOut, onLeaveOut, children }: Props) {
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
    <DiffView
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
  );
}
