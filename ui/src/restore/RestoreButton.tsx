import { useCall } from "../api/queries";
import type { Diff, GetDiff } from "../api/types";
import { count } from "../format/amounts";
import { Button } from "../parts/controls";
import type { Point, Restore } from "./RestoreDialog";

type Props = {
  /** The change that is on the screen. Its `path`, if any, is all that is restored. */
  between: GetDiff;
  points: Point[];
  onRestore: (restore: Restore) => void;
};

/** Whoever presses it on a change that deleted or emptied files wants those back, so that comes first. */
function withRescue(points: Point[], { from, files, more_files, deleted, emptied }: Diff, isGone: boolean): Point[] {
  if (!from) return points;
  if (isGone) {
    // When the whole folder went, a change of nothing but deletions holds the part of it that went first.
    const isTheGoing = deleted.length === files.length + more_files;
    return isTheGoing ? [...points.filter(([at]) => at === from), ...points.filter(([at]) => at !== from)] : points;
  }
  const only = (paths: string[], kind: string): Point => {
    const label = paths.length > 1 ? `${count(paths.length, `${kind} file`)}, as they were` : `${kind} file, as it was`;
    return [from, `Only the ${label}`, paths];
  };
  const lost = [...deleted, ...emptied];
  if (lost.length > 0) return [only(lost, emptied.length > 0 ? "lost" : "deleted"), ...points];
  const changed = files.flatMap(({ old_path, path }) => (old_path ? [old_path, path] : [path]));
  return changed.length > 0 && more_files === 0 ? [...points, only(changed, "changed")] : points;
}

export function RestoreButton({ between, points, onRestore }: Props) {
  const { data: diff, isPending } = useCall("diff", between, { gcTime: 0 });
  const isGone = useCall("status", {}).data?.repos.find(({ name }) => name === between.repo)?.state === "offline";
  const offered = () => (diff ? withRescue(points, diff, isGone) : points);
  const paths = between.path ? [between.path] : [];
  return (
    <Button disabled={isPending} onClick={() => onRestore({ kind: "restore", points: offered(), paths })}>
      Restore…
    </Button>
  );
}
