import { ChevronDown, ChevronRight, LifeBuoy } from "lucide-react";
import { memo } from "react";
import { count, facts } from "../format/amounts";
import { clock, day } from "../format/time";
import { Counts } from "../parts/figures";
import { Plain } from "../parts/Plain";
import { lossSentence } from "../restore/LossNotice";
import { authorOf, CommandLabel, describe, promptOf, SessionBadge, TurnBadge, turnName } from "./labels";
import { heightOf, isSingleSave, type Row } from "./rows";

export const rowId = (key: string) => `row-${key}`;

type Props = { row: Row; top: number; selected: boolean };

/** The tree around it handles its clicks and keys. Scrolling draws only the rows that come into view. */
export const TimelineRow = memo(function TimelineRow({ row, top, selected }: Props) {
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
    (row.kind === "loss" || row.kind === "turn") && "is-entry",
    row.kind === "entry" && row.entry.session === null && "outside",
    row.inCard && "in-card",
    row.endsCard && "ends-card",
    isSingleSave(row) && "single",
  ];
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the tree keeps the focus, and names this as its active row
    <div
      id={rowId(row.key)}
      role="treeitem"
      aria-level={row.kind === "entry" ? row.level : row.kind === "turn" ? 2 : 1}
      aria-selected={selected}
      aria-expanded={row.open}
      className={classes.filter(Boolean).join(" ")}
      style={style}
    >
      {row.kind === "session" && <SessionLine row={row} />}
      {row.kind === "turn" && <TurnLines row={row} />}
      {row.kind === "entry" && <EntryLines row={row} />}
      {row.kind === "loss" && <LossLines row={row} />}
    </div>
  );
});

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

function TurnLines({ row: { turn, time, open } }: { row: Row & { kind: "turn" } }) {
  const none = turn.unknown_files.length > 0 ? "changes of unknown author" : "no changes";
  const files = turn.files.length > 0 ? count(turn.files.length, "file") : none;
  return (
    <div>
      <Time time={time} />
      <span className={`knot ${turn.ended ? "tied" : ""}`} />
      <span className="subject clip">
        <Plain>{promptOf(turn)}</Plain>
      </span>
      <span>
        <TurnBadge turn={turn} />
      </span>
      <span className="under small muted">
        <span className="clip">
          <Plain>{turn.closing_words?.slice(0, 200) ?? (turn.ended ? "No closing words" : "Still at work")}</Plain>
        </span>
      </span>
      <span className="under small muted">
        <span className="clip">
          {facts(turnName(turn), files)}
          {turn.result && " · "}
          {turn.result && <CommandLabel run={turn.result} />}
          {turn.hints.length > 0 && ` · ${count(turn.hints.length, "hint")}`}
        </span>
        <Twisty open={open} />
      </span>
    </div>
  );
}

function Time({ time }: { time: string }) {
  return (
    <time className="muted fixed" dateTime={time}>
      <span className="for-readers">{day(time)} </span>
      {clock(time)}
    </time>
  );
}

function EntryLines({ row }: { row: Row & { kind: "entry" } }) {
  const { entry } = row;
  const run = entry.result;
  return (
    <div>
      <Time time={entry.time} />
      <span className={`knot ${entry.kind === "checkpoint" ? "tied" : ""}`} />
      <span className="subject clip">
        <Plain oneLine>{entry.subject}</Plain>
        {isSingleSave(row) && row.inCard && entry.session === null && (
          <span className="muted"> · {authorOf(entry)}</span>
        )}
      </span>
      <Counts added={entry.added} removed={entry.removed} />
      {!isSingleSave(row) && (
        <span className="under small muted">
          <span className="clip">
            {describe(entry, row.inCard && entry.session !== null)}
            {run && " · "}
            {run && <CommandLabel run={run} />}
          </span>
          <Twisty open={row.open} />
        </span>
      )}
    </div>
  );
}
