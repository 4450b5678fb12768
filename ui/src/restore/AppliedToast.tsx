import { X } from "lucide-react";
import { useState } from "react";
import { useAction } from "../api/queries";
import { call } from "../api/tauri";
import type { Applied } from "../api/types";
import { Button, IconButton } from "../parts/controls";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { type Recovery, RestoreDialog } from "./RestoreDialog";

/** Stays until it is dismissed: people try the result before they know whether they want it back. */
export function AppliedToast({ repo, applied, onClose }: { repo: string; applied: Applied; onClose: () => void }) {
  const [previewing, setPreviewing] = useState<Recovery>();
  // An undo may have written recorded files and rescued others. Each part is taken back by itself.
  const [outcomes, setOutcomes] = useState<Partial<Record<Recovery["kind"], string>>>({});
  const [hasFiles, rescue] = [applied.paths.length > 0, applied.rescue_to_take_back];
  const undo = useAction(async () => {
    const { plan, preview } = await call("plan_take_back", { repo, applied });
    // One click is enough only if it takes back all of this, and nothing else.
    const isPlain = preview.files.length > 0 && preview.uncertain.length + preview.left_alone.length === 0;
    if (!isPlain) return setPreviewing({ kind: "take_back", applied });
    await call("apply_plan", { plan, leave_out: [] });
    setOutcomes({ ...outcomes, take_back: `Undone. The ${rescue ? "recorded " : ""}files are as they were.` });
  });
  return (
    <>
      <div className="toast row" role="status">
        <p>
          <Plain>{Object.values(outcomes).join(" ") || applied.summary}</Plain>
        </p>
        <Problem error={undo.error} />
        {hasFiles && !outcomes.take_back && (
          <Button disabled={undo.isPending} onClick={() => undo.mutate()}>
            Undo
          </Button>
        )}
        {rescue && !outcomes.rescue && (
          <Button onClick={() => setPreviewing({ kind: "rescue", ids: [rescue], takesBack: true })}>
            {hasFiles ? "Undo the rescue" : "Undo"}
          </Button>
        )}
        <IconButton icon={X} label="Dismiss" onClick={onClose} />
      </div>
      {previewing && (
        <RestoreDialog
          repo={repo}
          recovery={previewing}
          onApplied={({ summary }) => {
            setOutcomes({ ...outcomes, [previewing.kind]: summary });
            setPreviewing(undefined);
          }}
          onClose={() => setPreviewing(undefined)}
        />
      )}
    </>
  );
}
