import { type UseQueryResult, useInfiniteQuery, useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { callQuery } from "../api/queries";
import { call } from "../api/tauri";
import type { LossInfo, Timeline } from "../api/types";
import { useSet } from "../parts/state";
import { burstsOf, rowsOf, stretchesOf, withLosses } from "./rows";
import type { Filters } from "./selection";

/** The first page only has to fill the window; later ones are larger, to stay ahead of scrolling. */
const FIRST_PAGE = 80;
const LATER_PAGES = 400;

const entriesOfEach = (results: UseQueryResult<Timeline>[]) => results.map((result) => result.data?.entries);

export function useRows(repo: string, filters: Filters, losses: LossInfo[]) {
  const pages = useInfiniteQuery({
    queryKey: ["timeline", { repo, ...filters }],
    queryFn: ({ pageParam: cursor }) =>
      call("timeline", {
        repo,
        ...filters,
        for_review: true,
        cursor,
        limit: cursor === null ? FIRST_PAGE : LATER_PAGES,
      }),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => page.next,
    gcTime: 0,
  });
  const { data } = pages;
  const sessions = useMemo(
    () => new Map(data?.pages.flatMap((page) => page.sessions).map((session) => [session.id, session])),
    [data],
  );
  const { path, until } = filters;
  const stretches = useMemo(() => {
    const entries = data?.pages.flatMap((page) => page.entries) ?? [];
    // One file's history is there to pick a version from, so each save keeps its own row.
    return path === undefined ? stretchesOf(entries, [...sessions.values()], until) : burstsOf(entries, false);
  }, [data, sessions, path, until]);

  const [toggled, setToggled] = useSet<string>();
  const gathering = useMemo(
    () => stretches.flatMap(({ key, members }) => (toggled.has(key) ? members.filter((entry) => entry.saves > 0) : [])),
    [stretches, toggled],
  );
  const saves = useQueries({
    queries: gathering.map(({ id }) => callQuery("saves", { repo, id })),
    combine: entriesOfEach,
  });

  const isFiltered = Object.values(filters).some((filter) => filter !== undefined);
  const rows = useMemo(() => {
    const plain = rowsOf(stretches, sessions, { toggled, savesOf: (entry) => saves[gathering.indexOf(entry)] });
    return isFiltered ? plain : withLosses(plain, losses);
  }, [stretches, sessions, toggled, gathering, saves, isFiltered, losses]);

  return { rows, pages, toggle: (key: string) => setToggled(key, !toggled.has(key)) };
}
