import { useCall } from "../api/queries";
import type { GetDiff } from "../api/types";
import { count } from "../format/amounts";
import { Button } from "../parts/controls";
import type { Point, Restore } from "./RestoreDialog";

type Props = {
  /** The change that is on the screen. Its `path`, if any, is all that is restored. */
  between: GetDiff;
  points: Point[];
  onRestore: (restore: Restore) => void;
};

/** Whoever presses it on a change that deleted files wants those back, so that comes first. */
export function RestoreButton({ between, points, onRestore }: Props) {
  const { data: diff, isPending } = useCall("diff", between, { gcTime: 0 });
  const isGone = useCall("status", {}).data?.repos.find(({ name }) => name === between.repo)?.state === "offline";
  function offered(): Point[] {
    if (!diff?.from || diff.deleted.length === 0) return points;
    const { from, deleted } = diff;
    // When the whole folder went, this change holds only the part of it that went first.
    if (isGone) return [...points.filter(([at]) => at === from), ...points.filter(([at]) => at !== from)];
    const label =
      deleted.length > 1
        ? `Only the ${count(deleted.length, "deleted file")}, as they were`
        : "Only the deleted file, as it was";
    return [[from, label, deleted], ...points];
  }
  const paths = between.path ? [between.path] : [];
  return (
    <Button disabled={isPending} onClick={() => onRestore({ kind: "restore", points: offered(), paths })}>
      Restore…
    </Button>
  );
}
