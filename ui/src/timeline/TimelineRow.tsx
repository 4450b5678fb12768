import { ChevronDown, ChevronRight, LifeBuoy } from "lucide-react";
import { clock, day } from "../format/time";
import { Counts } from "../parts/figures";
import { Plain } from "../parts/Plain";
import { lossSentence } from "../restore/LossNotice";
import { CommandLabel, describe, SessionBadge } from "./labels";
import { heightOf, isSingleSave, type Row } from "./rows";

export const rowId = (key: string) => `row-${key}`;

/** The tree around it handles its clicks and keys. */
export function TimelineRow({ row, top, selected }: { row: Row; top: number; selected: boolean }) {
  const style = { top, height: heightOf(row) };
  if (row.kind === "day") {
    return (
      <div className="group-title" style={style} aria-hidden>
        {day(row.time)}
      </div>
    );
  }
  const classes = [
    `is-${row.kind}`,
    row.kind === "loss" && "is-entry",
    row.inCard && "in-card",
    row.endsCard && "ends-card",
    isSingleSave(row) && "single",
  ];
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the tree keeps the focus, and names this as its active row
    <div
      id={rowId(row.key)}
      role="treeitem"
      aria-level={row.kind === "entry" ? row.level : 1}
      aria-selected={selected}
      aria-expanded={row.open}
      className={classes.filter(Boolean).join(" ")}
      style={style}
    >
      {row.kind === "session" && <SessionLine row={row} />}
      {row.kind === "entry" && <EntryLines row={row} />}
      {row.kind === "loss" && <LossLines row={row} />}
    </div>
  );
}

function Twisty({ open }: { open: boolean | undefined }) {
  return open !== undefined && <span className="twisty">{open ? <ChevronDown /> : <ChevronRight />}</span>;
}

function SessionLine({ row: { session, open } }: { row: Row & { kind: "session" } }) {
  return (
    <div className="row">
      <strong className="clip">
        <Plain oneLine>{session.goal || "A session"}</Plain>
      </strong>
      <SessionBadge session={session} />
      <span className="client muted small clip">{session.client}</span>
      <Twisty open={open} />
    </div>
  );
}

function LossLines({ row: { loss } }: { row: Row & { kind: "loss" } }) {
  return (
    <div>
      <time className="muted fixed" dateTime={loss.time}>
        {clock(loss.time)}
      </time>
      <span className="knot" />
      <span className="subject clip">
        <Plain oneLine>{lossSentence(loss)}</Plain>
      </span>
      <LifeBuoy />
      <span className="under small muted">A spare holds it. Click to rescue.</span>
    </div>
  );
}

function EntryLines({ row }: { row: Row & { kind: "entry" } }) {
  const { entry } = row;
  const run = entry.result;
  return (
    <div>
      <time className="muted fixed" dateTime={entry.time}>
        <span className="for-readers">{day(entry.time)} </span>
        {clock(entry.time)}
      </time>
      <span className={`knot ${entry.kind === "checkpoint" ? "tied" : ""}`} />
      <span className="subject clip">
        <Plain oneLine>{entry.subject}</Plain>
      </span>
      <Counts added={entry.added} removed={entry.removed} />
      {!isSingleSave(row) && (
        <span className="under small muted">
          <span className="clip">
            {describe(entry, row.inCard)}
            {run && " · "}
            {run && <CommandLabel run={run} />}
          </span>
          <Twisty open={row.open} />
        </span>
      )}
    </div>
  );
}
