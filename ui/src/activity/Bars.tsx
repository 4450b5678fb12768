import "./bars.css";
import { type KeyboardEvent, useState } from "react";
import type { ActivityBucket } from "../api/types";
import { count } from "../format/amounts";

type Props = {
  label: string;
  buckets: ActivityBucket[];
  nameOf: (start: string) => string;
  /** With this, a bar can be chosen by a click, or by the arrow keys and Enter. */
  onChoose?: (index: number) => void;
};

const MOVES: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Saves over time. Those made in assistants' sessions, or by their tools, have the sessions' colour. */
export function Bars({ label, buckets, nameOf, onChoose }: Props) {
  const [pointed, setPointed] = useState<number>();
  const most = Math.max(1, ...buckets.map((bucket) => bucket.saves));
  const last = buckets.length - 1;
  const index = Math.min(pointed ?? last, last);
  const bucket = buckets[index];
  const reading = bucket ? `${nameOf(bucket.start)}: ${count(bucket.saves, "save")}` : "";

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "Enter") onChoose?.(index);
    else if (MOVES[key]) setPointed(Math.max(0, Math.min(last, index + MOVES[key])));
  }

  return (
    <div
      className={onChoose ? "bars choosable" : "bars"}
      role="slider"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={Math.max(0, last)}
      aria-valuenow={Math.max(0, index)}
      aria-valuetext={reading}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onClick={() => onChoose?.(index)}
      onPointerLeave={() => setPointed(undefined)}
      onBlur={() => setPointed(undefined)}
    >
      {buckets.map(({ start, saves, in_sessions }, at) => (
        <div key={start} className={at === pointed ? "pointed" : undefined} onPointerEnter={() => setPointed(at)}>
          <div style={{ height: saves ? `${Math.max(12, (100 * saves) / most)}%` : undefined }}>
            <div style={{ height: `${(100 * in_sessions) / Math.max(1, saves)}%` }} />
          </div>
        </div>
      ))}
      {pointed !== undefined && <span className={pointed < last / 2 ? "reading right" : "reading"}>{reading}</span>}
    </div>
  );
}
