import { X } from "lucide-react";
import { useState } from "react";
import { useAction } from "../api/queries";
import { call } from "../api/tauri";
import type { Applied } from "../api/types";
import { Button, IconButton } from "../parts/controls";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { RestoreDialog } from "./RestoreDialog";

/** Stays until it is dismissed: people try the result before they know whether they want it back. */
export function AppliedToast({ repo, applied, onClose }: { repo: string; applied: Applied; onClose: () => void }) {
  const [previewing, setPreviewing] = useState(false);
  const [outcome, setOutcome] = useState<string>();
  const undo = useAction(async () => {
    const { plan, preview } = await call("plan_take_back", { repo, applied });
    // One click is enough only if it takes back all of this, and nothing else.
    const isPlain = preview.files.length > 0 && preview.uncertain.length + preview.left_alone.length === 0;
    if (!isPlain) return setPreviewing(true);
    await call("apply_plan", { plan, leave_out: [] });
    setOutcome("Undone. The files are as they were.");
  });
  return (
    <>
      <div className="toast row" role="status">
        <p>
          <Plain>{outcome ?? applied.summary}</Plain>
        </p>
        <Problem error={undo.error} />
        {!outcome && applied.paths.length > 0 && (
          <Button disabled={undo.isPending} onClick={() => undo.mutate()}>
            Undo
          </Button>
        )}
        <IconButton icon={X} label="Dismiss" onClick={onClose} />
      </div>
      {previewing && (
        <RestoreDialog
          repo={repo}
          recovery={{ kind: "take_back", applied }}
          onApplied={({ summary }) => {
            setOutcome(summary);
            setPreviewing(false);
          }}
          onClose={() => setPreviewing(false)}
        />
      )}
    </>
  );
}
