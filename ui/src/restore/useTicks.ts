import { useMemo, useState } from "react";
import type { Preview } from "../api/types";

/** Which of a preview's files are ticked. After "Untick all", a file that turns up in a later preview is unticked too. */
export function useTicks(preview: Preview | undefined) {
  const [ticks, setTicks] = useState({ others: true, byHand: new Map<string, boolean>() });
  const split = useMemo(() => {
    const isTicked = (path: string) => !preview?.choosable || (ticks.byHand.get(path) ?? ticks.others);
    const paths = preview?.files.map(({ path }) => path) ?? [];
    return { ticked: paths.filter(isTicked), leftOut: new Set(paths.filter((path) => !isTicked(path))) };
  }, [preview, ticks]);
  return {
    ...split,
    leaveOut: (path: string, isLeftOut: boolean) =>
      setTicks(({ others, byHand }) => ({ others, byHand: new Map(byHand).set(path, !isLeftOut) })),
    tickAll: (others: boolean) => setTicks({ others, byHand: new Map() }),
  };
}
