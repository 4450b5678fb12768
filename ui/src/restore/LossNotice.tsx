import { useCallAction } from "../api/queries";
import type { LossInfo, RepoStatus } from "../api/types";
import { Button } from "../parts/controls";
import { Notice, Problem } from "../parts/Notice";

export const lossSentence = ({ what, by }: LossInfo) =>
  by === "unknown" ? `Lost: ${what}` : `${by} destroyed ${what}`;

/** One notice for all that can come back, so that a run of losses does not crowd out the timeline. */
export function LossNotice({ repo, onRescue }: { repo: RepoStatus; onRescue: (ids: string[]) => void }) {
  const dismiss = useCallAction("dismiss_losses");
  const [newest, ...older] = repo.losses;
  if (!newest) return null;
  const ids = repo.losses.map(({ id }) => id);
  const buttons = (
    <>
      <Button className="primary" onClick={() => onRescue(ids)}>
        Rescue…
      </Button>
      <Button onClick={() => dismiss.mutate({ repo: repo.name, ids })}>Dismiss</Button>
    </>
  );
  const more = older.length > 0 ? ` The timeline marks ${older.length} more.` : "";
  return (
    <div className="banners">
      <Notice tone="warn" action={buttons}>{`${lossSentence(newest)}.${more}`}</Notice>
      <Problem error={dismiss.error} />
    </div>
  );
}
