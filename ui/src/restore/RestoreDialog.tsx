import "./restore.css";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { useAction, useCallAction } from "../api/queries";
import { call, shell } from "../api/tauri";
import type { Applied, Plan, PlanUndoPart, SessionInfo } from "../api/types";
import { PreviewView } from "../approvals/PreviewView";
import { count, shortId } from "../format/amounts";
import { Button, Choice } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Empty, Notice, Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { useTicks } from "./useTicks";

/** A snapshot to go back to. It may narrow the restore to `paths` of its own. */
export type Point = [at: string, label: string, paths?: string[]];
/** The snapshots to choose from, the likeliest first. No `paths` means everything. */
export type Restore = { kind: "restore"; points: Point[]; paths: string[] };
export type Recovery = Restore | Undo | { kind: "take_back"; applied: Applied } | Rescue;

/** A rescue is taken back by another. */
type Rescue = { kind: "rescue"; ids: string[]; takesBack?: true };

/** A session or a turn, or one file or hunk of its changes. */
type Undo = { kind: "undo"; session: Pick<SessionInfo, "id" | "goal">; part?: Part };
export type Part = Omit<PlanUndoPart, "repo" | "session">;

type Props = { repo: string; recovery: Recovery; onApplied: (applied: Applied) => void; onClose: () => void };

function planFor(repo: string, recovery: Recovery, at: string, paths: string[]): Promise<Plan> {
  switch (recovery.kind) {
    case "restore":
      return call("plan_restore_files", { repo, at, paths });
    case "take_back":
      return call("plan_take_back", { repo, applied: recovery.applied });
    case "undo":
      if (recovery.part) return call("plan_undo_part", { repo, session: recovery.session.id, ...recovery.part });
      return call("plan_undo", { repo, session: recovery.session.id });
    case "rescue":
      return call("plan_rescue", { repo, ids: recovery.ids });
  }
}

function titleOf(repo: string, recovery: Recovery, paths: string[]): string {
  switch (recovery.kind) {
    case "restore":
      return `Restore ${paths.length > 1 ? count(paths.length, "file") : (paths[0] ?? `all of ${repo}`)}`;
    case "take_back":
      return "Put the files back as they were";
    case "undo":
      return `Undo ${recovery.part ? "a part of " : ""}“${recovery.session.goal}”`;
    case "rescue":
      return recovery.takesBack ? "Take the rescue back" : "Rescue what was destroyed";
  }
}

export function RestoreDialog({ repo, recovery, onApplied, onClose }: Props) {
  const restore = recovery.kind === "restore" ? recovery : undefined;
  const [point, setPoint] = useState("0");
  const [at = "", , asked = restore?.paths ?? []] = restore?.points[Number(point)] ?? [];
  const plan = useQuery({
    queryKey: ["plan", repo, recovery, point],
    queryFn: () => planFor(repo, recovery, at, asked),
    gcTime: 0,
  });
  const preview = plan.data?.preview;
  const files = preview?.files ?? [];
  const { ticked, leftOut, leaveOut, tickAll } = useTicks(preview);
  const apply = useCallAction("apply_plan");

  // With nothing unticked, the copy also gets the files that do not differ. What a restore deletes is not there to copy.
  const absent = new Set(files.filter(({ change }) => change === "deleted").map(({ path }) => path));
  const toCopy = (leftOut.size > 0 ? ticked : asked).filter((path) => !absent.has(path));
  const copiesAll = leftOut.size === 0 && asked.length === 0;
  const copy = useAction(async () => {
    const parent = await shell.pickFolder("Choose where to make the new folder");
    if (!parent) return null;
    const to = `${parent}/${repo}-${shortId(at)}`;
    const written = await call("export", { repo, at, paths: toCopy, to });
    return `Wrote ${count(written.files, "file")} into ${to}`;
  });

  const chosen = ticked.length;
  const isRescue = recovery.kind === "rescue";
  const previewAgain = () => {
    apply.reset();
    plan.refetch();
  };
  return (
    <Dialog title={titleOf(repo, recovery, asked)} wide onClose={onClose}>
      <div className="stack restore-head">
        <div className="row wrap">
          {restore && (
            <Choice
              label="Restore to"
              value={point}
              options={restore.points.map(([, label], index) => [String(index), label] as const)}
              onChange={setPoint}
            />
          )}
          <p className="grow muted">{plan.isFetching ? "Comparing…" : <Plain>{preview?.summary ?? ""}</Plain>}</p>
          {preview?.choosable && files.length > 1 && (
            <Button className="link" onClick={() => tickAll(leftOut.size > 0)}>
              {leftOut.size > 0 ? "Tick all" : "Untick all"}
            </Button>
          )}
        </div>
        <Problem error={plan.error ?? copy.error} />
        <Problem error={apply.error} action={<Button onClick={previewAgain}>Preview again</Button>} />
        {copy.data && <Notice>{copy.data}</Notice>}
      </div>
      <div className="restore-body">
        {preview && (
          <PreviewView key={plan.data?.plan} preview={preview} repo={repo} leftOut={leftOut} onLeaveOut={leaveOut} />
        )}
        {preview && files.length === 0 && (
          <Empty icon={CircleCheck} title="Nothing would change">
            {restore
              ? "Choose another snapshot, or close this."
              : "It is all there already, or cannot come back as things stand."}
          </Empty>
        )}
      </div>
      <div className="row decision">
        {restore && (
          <Button
            disabled={plan.isFetching || copy.isPending || (toCopy.length === 0 && !copiesAll)}
            onClick={() => copy.mutate()}
          >
            Into a new folder…
          </Button>
        )}
        <p className="grow small muted">
          {isRescue ? "What it replaces gets a spare first" : "Belay takes a snapshot first"}, so you can undo this.
        </p>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          className="primary"
          disabled={chosen === 0 || plan.isFetching || !apply.isIdle}
          onClick={() =>
            plan.data && apply.mutateAsync({ plan: plan.data.plan, leave_out: [...leftOut] }).then(onApplied, () => {})
          }
        >
          {isRescue && !recovery.takesBack ? "Rescue" : restore ? "Restore" : "Undo"}{" "}
          {chosen > 0 && count(chosen, isRescue ? "item" : "file")}
        </Button>
      </div>
    </Dialog>
  );
}
