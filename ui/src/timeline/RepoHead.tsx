import { Info } from "lucide-react";
import { useCallAction, useDiskBytes } from "../api/queries";
import type { RepoStatus } from "../api/types";
import { bytes, facts, number } from "../format/amounts";
import { inWindow } from "../format/messages";
import { Button, IconButton } from "../parts/controls";
import { Meter } from "../parts/figures";
import { Notice, Notices, Problem } from "../parts/Notice";
import { shareRead } from "../repos/state";

const EXPLANATIONS: Partial<Record<RepoStatus["state"], string>> = {
  paused: "Paused: saves are not recorded. Resuming picks up what changed meanwhile.",
  offline: "The folder is not there. Its history stays readable, and recording resumes when it is back.",
  polling: "This folder sends no events, so Belay looks for changes every few seconds.",
  failing: "Saves are not being recorded.",
};

export function RepoHead({ repo, onAbout }: { repo: RepoStatus; onAbout: () => void }) {
  const { name, state, progress, left_out } = repo;
  const size = useDiskBytes(name, state !== "reading");
  const pause = useCallAction("set_paused");
  const explanation = repo.archived ? "This worktree was removed. Its history stays readable." : EXPLANATIONS[state];
  const cause = state === "offline" ? null : repo.problem && inWindow(repo.problem);
  const unprotected = !repo.archived && (state === "failing" || state === "offline");
  return (
    <>
      <div className="row repo-head">
        <h1 className="clip" title={repo.path}>
          {name}
        </h1>
        <p className="grow muted">
          <span className="clip">{facts(repo.branch, size !== undefined && bytes(size))}</span>
          {left_out.length > 0 && (
            <Button className="link" onClick={onAbout}>
              {number(left_out.length)} left out
            </Button>
          )}
        </p>
        <IconButton icon={Info} label={`About ${name}`} onClick={onAbout} />
        {!repo.archived && (
          <Button onClick={() => pause.mutate({ repo: name, paused: state !== "paused" })}>
            {state === "paused" ? "Resume" : "Pause"}
          </Button>
        )}
      </div>
      {progress && (
        <div className="field">
          <Meter label="Reading the folder" share={shareRead(repo)} />
          <p className="small muted">
            Read {number(progress.done)} of {number(progress.total)}
          </p>
        </div>
      )}
      {explanation && (
        <Notice tone={unprotected ? "bad" : "info"}>{[explanation, cause].filter(Boolean).join("\n")}</Notice>
      )}
      <Notices tone="warn" texts={repo.warnings} />
      <Problem error={pause.error} />
    </>
  );
}
