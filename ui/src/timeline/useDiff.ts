import { type QueryKey, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { callQuery } from "../api/queries";
import type { Diff, GetDiff, GetWorkDiff } from "../api/types";
import { useSet } from "../parts/state";

/** Two snapshots, or the start and the end of a session or a turn, of which only its own changes count. */
export type Between = GetDiff | (GetWorkDiff & { isRunning: boolean });

function queryFor(between: Between): { queryKey: QueryKey; queryFn: () => Promise<Diff> } {
  if (!("session" in between)) return callQuery("diff", between);
  const { isRunning, ...request } = between;
  // Only the diff of work that is still going on follows the saves.
  return { ...callQuery("work_diff", request), queryKey: [isRunning ? "running_diff" : "work_diff", request] };
}

/** A diff, and a way to load the files that it only lists. */
export function useDiff(between: Between) {
  const { data: diff, error } = useQuery({ ...queryFor(between), gcTime: 0 });
  const [asked, ask] = useSet<string>();
  const pinned = "session" in between ? between : { ...between, from: diff?.from, to: diff?.to };
  const { files, problem } = useQueries({
    queries: [...asked].map((path) => queryFor({ ...pinned, path })),
    combine: useCallback(
      (results: UseQueryResult<Diff>[]) => {
        const loaded = new Map(results.flatMap(({ data }) => data?.files ?? []).map((file) => [file.path, file]));
        return {
          files: diff?.files.map((file) => loaded.get(file.path) ?? file),
          problem: results.find((result) => result.error)?.error,
        };
      },
      [diff],
    ),
  });
  return { diff, files, error: error ?? problem, load: (path: string) => ask(path, true) };
}
