import type { ComponentProps } from "react";
import type { CommandRun, Entry, Sighting } from "../api/types";
import { facts, shortId } from "../format/amounts";
import { clock, dayAndClock } from "../format/time";
import { Button } from "../parts/controls";
import { Output } from "../parts/Output";
import { Prose } from "../parts/Prose";
import { RestoreButton } from "../restore/RestoreButton";
import type { Recovery, Restore } from "../restore/RestoreDialog";
import { BackToLastPass } from "./BackToLastPass";
import { Changes } from "./Changes";
import { Excerpt } from "./Excerpt";
import { authorOf, CommandLabel } from "./labels";
import { lifetime } from "./SearchResults";
import type { Filters } from "./selection";

export type DetailProps = {
  repo: string;
  /** The file or folder that the timeline is narrowed to. */
  path?: string;
  onFilter: (filters: Filters) => void;
  onRecover: (recovery: Recovery) => void;
};

const AROUND_A_CHANGE: [string, string] = ["As it was before this change", "As it was after this change"];

type Shared = Pick<ComponentProps<typeof Changes>, "onShowHistory" | "onRestore">;

export const shared = ({ onFilter, onRecover }: DetailProps): Shared => ({
  onShowHistory: (path) => onFilter({ path }),
  onRestore: onRecover,
});

export function EntryDetail({ entry, onCompare, ...props }: { entry: Entry; onCompare: () => void } & DetailProps) {
  const points: Restore["points"] = [[entry.id, AROUND_A_CHANGE[1]]];
  if (entry.from) points.push([entry.from, AROUND_A_CHANGE[0]]);
  const between = { repo: props.repo, from: entry.from, to: entry.id, path: props.path };
  return (
    <Changes
      {...shared(props)}
      title={entry.subject}
      about={
        <>
          {facts(authorOf(entry), dayAndClock(entry.time), entry.branch)} · <code>{shortId(entry.id)}</code>
        </>
      }
      controls={
        <>
          <Button onClick={onCompare}>Compare…</Button>
          <RestoreButton between={between} points={points} onRestore={props.onRecover} />
        </>
      }
      between={between}
      names={AROUND_A_CHANGE}
    >
      <Prose text={entry.body} />
      <Commands runs={entry.commands} />
      {entry.result?.result === "failed" && <BackToLastPass {...props} />}
    </Changes>
  );
}

type Comparison = { older: Entry; newer: Entry; toNow?: boolean };

export function ComparisonDetail({ older, newer, toNow, ...props }: Comparison & DetailProps) {
  const name = (entry: Entry) => `As it was ${dayAndClock(entry.time)} (${shortId(entry.id)})`;
  const points: Restore["points"] = [older, newer].map((entry) => [entry.id, name(entry)]);
  const restore: Restore = { kind: "restore", points, paths: props.path ? [props.path] : [] };
  return (
    <Changes
      {...shared(props)}
      title={`From ${dayAndClock(older.time)} to ${dayAndClock(newer.time)}`}
      about={<code>{`${shortId(older.id)}..${shortId(newer.id)}`}</code>}
      controls={<Button onClick={() => props.onRecover(restore)}>Restore…</Button>}
      between={{ repo: props.repo, from: older.id, to: toNow ? "now" : newer.id, path: props.path }}
      names={[name(older), name(newer)]}
    />
  );
}

export function SightingDetail({ sighting, ...props }: { sighting: Sighting } & DetailProps) {
  const { path, appeared, vanished, last_seen } = sighting;
  const change = vanished ?? appeared;
  const restore = () =>
    props.onRecover({ kind: "restore", points: [[last_seen, "The last version with this text"]], paths: [path] });
  return (
    <Changes
      {...shared(props)}
      onRestore={restore}
      title={path}
      about={lifetime(sighting)}
      controls={<Button onClick={restore}>Restore…</Button>}
      between={{ repo: props.repo, from: change.from, to: change.id, path }}
      names={AROUND_A_CHANGE}
    >
      <p className="muted">In the last version that held it:</p>
      <Excerpt repo={props.repo} sighting={sighting} />
      <p className="muted">The change that {vanished ? "took it out" : "brought it in"}:</p>
    </Changes>
  );
}

export function Commands({ runs }: { runs: CommandRun[] }) {
  return runs.map((run) => (
    <details key={`${run.time} ${run.command}`} className="run">
      <summary>
        <CommandLabel run={run} />{" "}
        <span className="small muted">{facts(clock(run.time), !!run.exit_code && `exit code ${run.exit_code}`)}</span>
      </summary>
      <Output label={`Output of ${run.command} at ${run.time}`}>{run.output || "No output was kept."}</Output>
    </details>
  ));
}
