// Turns pages of entries into the timeline's rows: days, sessions' cards, and bursts of saves.
import type { Entry, LossInfo, SessionInfo } from "../api/types";
import { MINUTE, startOfDay } from "../format/time";

/** Saves of the same files with no longer a pause than this read as one stretch of work. */
const LONGEST_PAUSE = 10 * MINUTE;

/** Unfolding asks for each member's saves, so a burst cannot grow without end. */
const MOST_MEMBERS = 60;

export type Row = { key: string; inCard?: boolean; endsCard?: boolean } & (
  | { kind: "day"; time: string }
  | { kind: "loss"; loss: LossInfo; open?: undefined }
  | { kind: "session"; session: SessionInfo; open: boolean }
  | { kind: "entry"; entry: Entry; level: number; open?: boolean }
);

/** Neighbouring entries, and one entry that stands for them all. */
export type Burst = { key: string; whole: Entry; members: Entry[] };

/** Names the start of an entry, which stays the same while later saves are gathered into it. */
const startKey = (entry: Entry) => `${entry.from}@${entry.started}`;

export const isPlainSaving = (entry: Entry) => entry.kind === "save" || entry.kind === "group";

function continues({ whole: newer, members }: Burst, older: Entry): boolean {
  return (
    members.length < MOST_MEMBERS &&
    isPlainSaving(newer) &&
    isPlainSaving(older) &&
    older.commands.length === 0 &&
    newer.subject === older.subject &&
    newer.session === older.session &&
    newer.client === older.client &&
    newer.turn === older.turn &&
    newer.author_unknown === older.author_unknown &&
    Date.parse(newer.started) - Date.parse(older.time) <= LONGEST_PAUSE &&
    startOfDay(newer.time) === startOfDay(older.time)
  );
}

export function burstsOf(entries: Entry[], fold: boolean): Burst[] {
  const bursts: Burst[] = [];
  for (const entry of entries) {
    const burst = bursts.at(-1);
    if (!fold || !burst || !continues(burst, entry)) {
      bursts.push({ key: startKey(entry), whole: entry, members: [entry] });
      continue;
    }
    const { whole } = burst;
    burst.key = startKey(entry);
    burst.members.push(entry);
    burst.whole = {
      ...whole,
      from: entry.from,
      started: entry.started,
      added: whole.added + entry.added,
      removed: whole.removed + entry.removed,
      saves: (whole.saves || 1) + (entry.saves || 1),
    };
  }
  return bursts;
}

export type Folding = {
  /** The keys of rows that the person has opened or shut, against their default. */
  toggled: ReadonlySet<string>;
  /** A gathering entry's saves, once they have come. */
  savesOf: (entry: Entry) => Entry[] | undefined;
};

export function rowsOf(bursts: Burst[], sessions: Map<string, SessionInfo>, { toggled, savesOf }: Folding): Row[] {
  const rows: Row[] = [];
  const cardsOf = new Map<string, number>();
  let day: number | undefined;
  let card: { id: string; open: boolean } | undefined;
  const endCard = () => {
    const last = rows.at(-1);
    if (card && last) last.endsCard = true;
    card = undefined;
  };
  for (const { key, whole, members } of bursts) {
    if (startOfDay(whole.time) !== day) {
      endCard();
      day = startOfDay(whole.time);
      rows.push({ kind: "day", key: `day:${day}:${rows.length && key}`, time: whole.time });
    }
    const session = sessions.get(whole.session ?? "");
    if (session?.id !== card?.id) {
      endCard();
      if (session) {
        // Sessions run side by side, so one may have several cards.
        const nth = cardsOf.get(session.id) ?? 0;
        cardsOf.set(session.id, nth + 1);
        const cardKey = `session:${session.id}:${nth}`;
        card = { id: session.id, open: session.reverted === toggled.has(cardKey) };
        rows.push({ kind: "session", key: cardKey, session, open: card.open, inCard: true });
      }
    }
    if (card?.open === false) continue;
    const inCard = card !== undefined;
    const level = inCard ? 2 : 1;
    const open = whole.saves > 1 ? toggled.has(key) : undefined;
    rows.push({ kind: "entry", key, entry: whole, level, open, inCard });
    for (const save of open ? members.flatMap((member) => savesOf(member) ?? [member]) : []) {
      rows.push({ kind: "entry", key: `save:${save.id}`, entry: save, level: level + 1, inCard });
    }
  }
  endCard();
  return rows;
}

/** Marks each loss above the newest entry, card or day that is older than it. Both lists are newest first. */
export function withLosses(rows: Row[], losses: LossInfo[]): Row[] {
  const marked = [...rows];
  for (const loss of losses) {
    const isOlder = (row: Row) =>
      row.kind === "entry" && !isSingleSave(row) && Date.parse(row.entry.time) <= Date.parse(loss.time);
    let at = marked.findIndex(isOlder);
    if (at < 0) continue;
    if (marked[at - 1]?.kind === "session") at--;
    const above = marked[at - 1];
    if (above?.kind === "day" && startOfDay(above.time) !== startOfDay(loss.time)) at--;
    const inCard = marked[at]?.kind === "entry" && marked[at]?.inCard;
    marked.splice(at, 0, { kind: "loss", key: `loss:${loss.id}`, loss, inCard });
  }
  return marked;
}

export const isSingleSave = (row: Row) => row.key.startsWith("save:");

const GAP = 5;

/** Fixed, so that a row's place is known without drawing it. Matches timeline.css. */
export function heightOf(row: Row): number {
  const own = row.kind === "day" ? 34 : row.kind === "session" ? 34 + GAP : isSingleSave(row) ? 26 : 45;
  return row.endsCard ? own + GAP : own;
}

/** Where to scroll so that, with `after` in place of `before`, what is in view stays where it is. */
export function keepInView(before: Row[], after: Row[], scrollTop: number): number {
  const tops = new Map<string, number>();
  let top = 0;
  for (const row of after) {
    tops.set(row.key, top);
    top += heightOf(row);
  }
  top = 0;
  for (const row of before) {
    const now = tops.get(row.key);
    if (top >= scrollTop && row.kind === "entry" && now !== undefined) return scrollTop + now - top;
    top += heightOf(row);
  }
  return scrollTop;
}
