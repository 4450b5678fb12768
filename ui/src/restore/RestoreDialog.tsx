import "./restore.css";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { useAction, useCallAction } from "../api/queries";
import { call, shell } from "../api/tauri";
import type { Applied, Plan, SessionInfo } from "../api/types";
import { PreviewView } from "../approvals/PreviewView";
import { count, shortId } from "../format/amounts";
import { Button, Choice } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Empty, Notice, Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { useSet } from "../parts/state";

/** The snapshots to choose from, the likeliest first. No `paths` means everything. */
export type Restore = { kind: "restore"; points: [at: string, label: string][]; paths: string[] };
export type Recovery = Restore | { kind: "undo"; session: SessionInfo } | { kind: "rescue"; ids: string[] };

type Props = { repo: string; recovery: Recovery; onApplied: (applied: Applied) => void; onClose: () => void };

function planFor(repo: string, recovery: Recovery, at: string): Promise<Plan> {
  switch (recovery.kind) {
    case "restore":
      return call("plan_restore", { repo, at, paths: recovery.paths });
    case "undo":
      return call("plan_undo", { repo, session: recovery.session.id });
    case "rescue":
      return call("plan_rescue", { repo, ids: recovery.ids });
  }
}

function titleOf(repo: string, recovery: Recovery): string {
  switch (recovery.kind) {
    case "restore":
      return `Restore ${recovery.paths[0] ?? `all of ${repo}`}`;
    case "undo":
      return `Undo “${recovery.session.goal}”`;
    case "rescue":
      return "Rescue what was destroyed";
  }
}

export function RestoreDialog({ repo, recovery, onApplied, onClose }: Props) {
  const restore = recovery.kind === "restore" ? recovery : undefined;
  const [at, setAt] = useState(restore?.points[0]?.[0] ?? "");
  const [leftOut, leaveOut, setLeftOut] = useSet<string>();
  const plan = useQuery({
    queryKey: ["plan", repo, recovery, at],
    queryFn: () => planFor(repo, recovery, at),
    gcTime: 0,
  });
  const apply = useCallAction("apply_plan");
  const copy = useAction(async () => {
    const parent = await shell.pickFolder("Choose where to make the new folder");
    if (!parent) return null;
    const to = `${parent}/${repo}-${shortId(at)}`;
    const { files } = await call("export", { repo, at, paths: restore?.paths ?? [], to });
    return `Wrote ${count(files, "file")} into ${to}`;
  });

  const preview = plan.data?.preview;
  const paths = preview?.files.map((file) => file.path) ?? [];
  const unticked = paths.filter((path) => leftOut.has(path));
  const chosen = paths.length - unticked.length;
  const isRescue = recovery.kind === "rescue";
  const previewAgain = () => {
    apply.reset();
    plan.refetch();
  };
  return (
    <Dialog title={titleOf(repo, recovery)} wide onClose={onClose}>
      <div className="stack restore-head">
        <div className="row wrap">
          {restore && <Choice label="Restore to" value={at} options={restore.points} onChange={setAt} />}
          <p className="grow muted">{plan.isFetching ? "Comparing…" : <Plain>{preview?.summary ?? ""}</Plain>}</p>
          {preview?.choosable && paths.length > 1 && (
            <Button className="link" onClick={() => setLeftOut(new Set(unticked.length ? [] : paths))}>
              {unticked.length ? "Tick all" : "Untick all"}
            </Button>
          )}
        </div>
        <Problem error={plan.error ?? copy.error} />
        <Problem error={apply.error} action={<Button onClick={previewAgain}>Preview again</Button>} />
        {copy.data && <Notice>{copy.data}</Notice>}
      </div>
      <div className="restore-body">
        {preview && <PreviewView key={plan.data?.plan} preview={preview} leftOut={leftOut} onLeaveOut={leaveOut} />}
        {preview && paths.length === 0 && (
          <Empty icon={CircleCheck} title="Nothing would change">
            {isRescue
              ? "It is all there already, or cannot come back as things stand."
              : "Choose another snapshot, or close this."}
          </Empty>
        )}
      </div>
      <div className="row decision">
        {restore && <Button onClick={() => copy.mutate()}>Into a new folder…</Button>}
        <p className="grow small muted">
          {isRescue ? "What it replaces gets a spare first" : "Belay takes a snapshot first"}, so you can undo this.
        </p>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          className="primary"
          disabled={chosen === 0 || plan.isFetching || !apply.isIdle}
          onClick={() =>
            plan.data && apply.mutateAsync({ plan: plan.data.plan, leave_out: unticked }).then(onApplied, () => {})
          }
        >
          {isRescue ? "Rescue" : restore ? "Restore" : "Undo"} {chosen > 0 && count(chosen, isRescue ? "item" : "file")}
        </Button>
      </div>
    </Dialog>
  );
}
