import { type QueryKey, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { callQuery } from "../api/queries";
import type { Diff, GetDiff, GetWorkDiff, WorkDiff } from "../api/types";
import { useSet } from "../parts/state";

/** Two snapshots, or the start and the end of a session or a turn, of which only its own changes count. */
export type Between = GetDiff | (GetWorkDiff & { isRunning: boolean });

function queryFor(between: Between): { queryKey: QueryKey; queryFn: () => Promise<Diff | WorkDiff> } {
  if (!("session" in between)) return callQuery("diff", between);
  const { isRunning, ...request } = between;
  // Only the diff of work that is still going on follows the saves.
  return { ...callQuery("work_diff", request), queryKey: [isRunning ? "running_diff" : "work_diff", request] };
}

const whole = (answer: Diff | WorkDiff): WorkDiff =>
  "diff" in answer ? answer : { diff: answer, unlike_from: [], unlike_to: [] };

/** A diff, and a way to load the files that it only lists. */
export function useDiff(between: Between) {
  const { data, error } = useQuery({ ...queryFor(between), gcTime: 0, select: whole });
  const diff = data?.diff;
  const [asked, ask] = useSet<string>();
  const pinned = "session" in between ? between : { ...between, from: diff?.from, to: diff?.to };
  const { files, problem } = useQueries({
    queries: [...asked].map((path) => ({ ...queryFor({ ...pinned, path }), select: whole })),
    combine: useCallback(
      (results: UseQueryResult<WorkDiff>[]) => {
        const loaded = new Map(results.flatMap(({ data }) => data?.diff.files ?? []).map((file) => [file.path, file]));
        return {
          files: diff?.files.map((file) => loaded.get(file.path) ?? file),
          problem: results.find((result) => result.error)?.error,
        };
      },
      [diff],
    ),
  });
  return { ...data, files, error: error ?? problem, load: (path: string) => ask(path, true) };
}
