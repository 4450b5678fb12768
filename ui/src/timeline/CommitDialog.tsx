import { useState } from "react";
import { useCall, useCallAction } from "../api/queries";
import type { Applied } from "../api/types";
import { PreviewView } from "../approvals/PreviewView";
import { count } from "../format/amounts";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";

type Props = {
  repo: string;
  /** A session's id, or a turn's. */
  session: string;
  noun: string;
  onCommitted: (applied: Applied) => void;
  onClose: () => void;
};

const NONE: ReadonlySet<string> = new Set();

export function CommitDialog({ repo, session, noun, onCommitted, onClose }: Props) {
  const draft = useCall("preview_commit", { repo, session }, { gcTime: 0 });
  const commit = useCallAction("commit_work");
  const [edited, setEdited] = useState<string>();
  const { preview, fingerprint = "" } = (draft.isSuccess && draft.data) || {};
  const message = edited ?? draft.data?.message ?? "";
  const files = preview?.files.length ?? 0;

  function previewAgain() {
    commit.reset();
    draft.refetch();
  }
  function done(applied: Applied) {
    onCommitted(applied);
    onClose();
  }
  return (
    <Dialog title={`Commit this ${noun}`} wide onClose={onClose}>
      <div className="stack restore-head">
        <p className="muted">{draft.isFetching ? "Comparing…" : <Plain>{preview?.summary ?? ""}</Plain>}</p>
        {files > 0 && (
          <textarea
            className="commit-message"
            aria-label="The commit's message"
            rows={4}
            value={message}
            onChange={(event) => setEdited(event.target.value)}
          />
        )}
        <div className="commit-problem">
          <Problem error={draft.error ?? commit.error} action={<Button onClick={previewAgain}>Preview again</Button>} />
        </div>
      </div>
      <div className="restore-body">
        {preview && <PreviewView key={fingerprint} preview={preview} repo={repo} isWritten leftOut={NONE} />}
      </div>
      <div className="row decision">
        <p className="grow small muted">{commit.isPending ? "Committing…" : "Made by your own git, in your name."}</p>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          className="primary"
          disabled={files === 0 || message.trim() === "" || draft.isFetching || commit.isPending}
          onClick={() => commit.mutateAsync({ repo, session, message, fingerprint }).then(done, () => {})}
        >
          Commit {files > 0 && count(files, "file")}
        </Button>
      </div>
    </Dialog>
  );
}
