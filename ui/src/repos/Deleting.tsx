// The two dialogs that delete history for good. Each names all that it would delete before it can be confirmed.
import { useState } from "react";
import { queries, useCall } from "../api/queries";
import { call } from "../api/tauri";
import { count } from "../format/amounts";
import { Check, TextBox } from "../parts/controls";
import { Confirm } from "../parts/Dialog";
import { Notice, Problem } from "../parts/Notice";
import { useSettled } from "../parts/state";

const TYPING_PAUSE_MS = 300;
/** The files of a renamed folder would push the buttons out of sight. */
const MOST_NAMED = 10;

function named(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${count(names.length - MOST_NAMED, "other")}` : "";
  return names.slice(0, MOST_NAMED).join(", ") + more;
}

type PurgeProps = { repo: string; onPurged: (notes: string[]) => void; onClose: () => void };

export function Purge({ repo, onPurged, onClose }: PurgeProps) {
  const [path, setPath] = useState("");
  const settled = useSettled(path, TYPING_PAUSE_MS);
  const earlier = useCall("earlier_names", { repo, path: settled }, { enabled: settled !== "", gcTime: 0 });
  const names = settled === path ? earlier.data?.names : undefined;
  const uncertain = (names && earlier.data?.uncertain) ?? [];
  async function purge() {
    const { snapshots_rewritten, notes } = await call("purge", { repo, path });
    onPurged([`Purged ${path} from ${count(snapshots_rewritten, "snapshot")}.`, ...notes]);
    await queries.invalidateQueries();
  }
  return (
    <Confirm title="Purge a path from history" verb="Purge for good" ready={!!names} perform={purge} onClose={onClose}>
      <p>For a secret that got in: every version of it leaves Belay's history and indexes. The file itself stays.</p>
      <TextBox label="File or folder, such as config/keys.json" value={path} onChange={setPath} />
      {!!names?.length && (
        <Notice tone="warn">{`The versions from before it was renamed go too: ${named(names)}`}</Notice>
      )}
      {uncertain.length > 0 && (
        <Notice tone="warn">
          {`It may have had another name, whose versions stay unless you purge that too: ${named(uncertain)}`}
        </Notice>
      )}
      {path !== "" && !names && !earlier.error && <p className="muted">Looking for its earlier names…</p>}
      <Problem error={earlier.error} />
    </Confirm>
  );
}

export function Remove({ repo, onClose }: { repo: string; onClose: () => void }) {
  const [deleteHistory, setDeleteHistory] = useState(false);
  const { data, error } = useCall("worktree_histories", { repo }, { gcTime: 0 });
  const worktrees = data?.worktrees ?? [];
  const its = `its ${worktrees.length > 1 ? "worktrees" : "worktree"}`;
  return (
    <Confirm
      title={`Remove ${repo}`}
      verb={deleteHistory ? "Remove and delete history" : "Remove"}
      ready={!!data}
      perform={() => call("remove_repo", { repo, delete_history: deleteHistory })}
      onClose={onClose}
    >
      <p>
        Belay stops recording it{worktrees.length > 0 && ` and ${its}`}, and assistants no longer see it. The folder is
        not touched.
      </p>
      <Check checked={deleteHistory} onChange={setDeleteHistory}>
        Also delete its history, sessions and spares, for good
      </Check>
      {deleteHistory && worktrees.length > 0 && (
        <Notice tone="warn">{`This also deletes the history of ${its}: ${named(worktrees)}`}</Notice>
      )}
      <Problem error={error} />
    </Confirm>
  );
}
