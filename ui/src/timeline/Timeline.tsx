import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp, History, SearchX } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, useCallback, useEffect, useRef } from "react";
import type { RepoStatus } from "../api/types";
import { Button } from "../parts/controls";
import { Empty, Problem } from "../parts/Notice";
import { heightOf, type Row } from "./rows";
import type { Filters, Selection } from "./selection";
import { rowId, TimelineRow } from "./TimelineRow";
import { useRows } from "./useRows";
import { useSteadyRows } from "./useSteadyRows";

/** The next page is asked for when the view comes within this many rows of the end. */
const READ_AHEAD = 40;

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9 };

type Props = {
  repo: RepoStatus;
  filters: Filters;
  selection?: Selection;
  onSelect: (selection: Selection) => void;
  onRescue: (ids: string[]) => void;
};

function selectionOf(row: Row): Selection | undefined {
  if (row.kind === "entry") return { kind: "entry", key: row.key, entry: row.entry };
  if (row.kind === "turn") return { kind: "turn", key: row.key, session: row.session, turn: row.turn };
  return row.kind === "session" ? { kind: "session", key: row.key, session: row.session } : undefined;
}

export function Timeline({ repo, filters, selection, onSelect, onRescue }: Props) {
  const { rows, pages, toggle } = useRows(repo.name, filters, repo.losses);
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => heightOf(rows[index] as Row),
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    overscan: 10,
  });
  const inView = virtual.getVirtualItems();

  const nearEnd = (inView.at(-1)?.index ?? 0) >= rows.length - READ_AHEAD;
  const { hasNextPage, isFetching, isError, fetchNextPage } = pages;
  useEffect(() => {
    if (nearEnd && hasNextPage && !isFetching && !isError) fetchNextPage();
  }, [nearEnd, hasNextPage, isFetching, isError, fetchNextPage]);

  const steady = useSteadyRows(scroller, rows);

  // The newest row is chosen once. Later saves do not replace the diff that is being read.
  const first = selection ? undefined : rows.find((row) => row.kind === "entry" || row.kind === "turn");
  useEffect(() => {
    const chosen = first && selectionOf(first);
    if (chosen) onSelect(chosen);
  }, [first, onSelect]);

  function choose(row: Row | undefined) {
    const chosen = row && selectionOf(row);
    if (chosen) onSelect(chosen);
  }

  function onClick({ target, detail: clicks }: MouseEvent) {
    const id = (target as Element).closest("[role=treeitem]")?.id;
    const row = rows.find(({ key }) => rowId(key) === id);
    if (!row || row.kind === "day") return;
    if (row.kind === "loss") return onRescue([row.loss.id]);
    const folds = (target as Element).closest(".twisty") || (clicks === 2 && row.open !== undefined);
    if (folds) toggle(row.key);
    else choose(row);
  }

  function onKeyDown(event: KeyboardEvent) {
    const choosable = rows.filter(selectionOf);
    const index = choosable.findIndex((row) => row.key === selection?.key);
    const step = STEPS[event.key];
    const current = choosable[index];
    if (step) {
      const next = choosable[Math.max(0, Math.min(choosable.length - 1, index + step))];
      choose(next);
      if (next) virtual.scrollToIndex(next === choosable[0] ? 0 : rows.indexOf(next));
    } else if (current && event.key === (current.open ? "ArrowLeft" : "ArrowRight") && current.open !== undefined) {
      toggle(current.key);
    } else return;
    event.preventDefault();
  }

  if (rows.length === 0)
    return pages.isSuccess ? <NoEntries repo={repo} filters={filters} /> : <Problem error={pages.error} />;
  const active = inView.find(({ key }) => key === selection?.key);
  return (
    <div
      className="timeline"
      onPointerOver={steady.onPointerMove}
      onPointerMove={steady.onPointerMove}
      onPointerLeave={steady.onPointerLeave}
    >
      <div
        ref={scroller}
        className="scroll"
        role="tree"
        aria-label="Timeline"
        aria-activedescendant={active && rowId(String(active.key))}
        tabIndex={0}
        onClick={onClick}
        onKeyDown={onKeyDown}
        onScroll={steady.onScroll}
      >
        <div className="virtual" style={{ height: virtual.getTotalSize() + 12 }}>
          {inView.map(({ key, index, start }) => (
            <TimelineRow key={key} row={rows[index] as Row} top={start} selected={key === selection?.key} />
          ))}
        </div>
      </div>
      {steady.hasUnseen && (
        <Button className="primary newer" onClick={() => virtual.scrollToOffset(0)}>
          <ArrowUp /> New saves
        </Button>
      )}
      <Problem error={pages.error} />
    </div>
  );
}

function NoEntries({ repo, filters }: Pick<Props, "repo" | "filters">) {
  if (Object.values(filters).some((filter) => filter !== undefined)) {
    return (
      <Empty icon={SearchX} title="No snapshots match">
        Remove a filter above to see more.
      </Empty>
    );
  }
  return (
    <Empty icon={History} title={repo.state === "reading" ? "Taking the first snapshot" : "No snapshots yet"}>
      {repo.state === "paused" ? "Resume recording to start." : "Go on working. Each save will appear here."}
    </Empty>
  );
}
