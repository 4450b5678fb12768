import { type PointerEvent, type RefObject, useLayoutEffect, useRef, useState } from "react";
import { keepInView, placeOf, type Row } from "./rows";

function newest(rows: Row[]): string | undefined {
  const row = rows.find(placeOf);
  return row && placeOf(row);
}

/**
 * Keeps what is being read, or pointed at, in its place while rows come and go. New rows then lie above the view,
 * until the person scrolls up or, if they had not scrolled at all, takes the pointer away.
 */
export function useSteadyRows(scroller: RefObject<HTMLElement | null>, rows: Row[]) {
  const [hasUnseen, setHasUnseen] = useState(false);
  const shown = useRef(rows);
  /** How far below the view's top the pointer is. */
  const pointer = useRef<number>(undefined);
  /** How far the view has been scrolled for the pointer's sake alone. */
  const held = useRef(0);

  useLayoutEffect(() => {
    const [box, before] = [scroller.current, shown.current];
    shown.current = rows;
    if (!box || (box.scrollTop === 0 && pointer.current === undefined)) return;
    const [from, to] = [box.scrollTop, Math.max(0, keepInView(before, rows, box.scrollTop, pointer.current))];
    if (to !== from) {
      // A list that is shorter than the view could not be scrolled.
      leaveRoom(box, to + box.clientHeight);
      box.scrollTop = to;
      if (from === held.current) held.current = box.scrollTop;
    }
    if (to > 0 && newest(rows) !== newest(before)) setHasUnseen(true);
  }, [rows, scroller]);

  return {
    hasUnseen,
    onPointerMove({ clientY, currentTarget }: PointerEvent) {
      pointer.current = clientY - currentTarget.getBoundingClientRect().top;
    },
    onPointerLeave() {
      pointer.current = undefined;
      if (scroller.current?.scrollTop === held.current) scroller.current.scrollTop = 0;
    },
    onScroll() {
      if (scroller.current?.scrollTop !== 0) return;
      held.current = 0;
      leaveRoom(scroller.current, 0);
      setHasUnseen(false);
    },
  };
}

function leaveRoom(box: HTMLElement, height: number) {
  (box.firstElementChild as HTMLElement).style.minHeight = `${height}px`;
}
