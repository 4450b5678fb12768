import { X } from "lucide-react";
import { useAction } from "../api/queries";
import { call } from "../api/tauri";
import type { Applied } from "../api/types";
import { Button, IconButton } from "../parts/controls";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";

/** Stays until it is dismissed: people try the result before they know whether they want it back. */
export function AppliedToast({ repo, applied, onClose }: { repo: string; applied: Applied; onClose: () => void }) {
  const undo = useAction(async () => {
    const { plan } = await call("plan_restore", { repo, at: applied.before, paths: applied.paths });
    await call("apply_plan", { plan, leave_out: [] });
  });
  return (
    <div className="toast row" role="status">
      <p>{undo.isSuccess ? "Undone. The files are as they were." : <Plain>{applied.summary}</Plain>}</p>
      <Problem error={undo.error} />
      {!undo.isSuccess && applied.paths.length > 0 && (
        <Button disabled={undo.isPending} onClick={() => undo.mutate()}>
          Undo
        </Button>
      )}
      <IconButton icon={X} label="Dismiss" onClick={onClose} />
    </div>
  );
}
