// Turns pages of entries into the timeline's rows: days, sessions' cards, their turns, and bursts of saves.
import type { Entry, LossInfo, SessionInfo, TurnInfo } from "../api/types";
import { MINUTE, startOfDay } from "../format/time";

/** Saves of the same files with no longer a pause than this read as one stretch of work. */
const LONGEST_PAUSE = 10 * MINUTE;

/** Unfolding asks for each member's saves, so a burst cannot grow without end. */
const MOST_MEMBERS = 60;

export type Row = { key: string; inCard?: boolean; endsCard?: boolean } & (
  | { kind: "day"; time: string; open?: undefined }
  | { kind: "loss"; loss: LossInfo; open?: undefined }
  | { kind: "session"; session: SessionInfo; open: boolean }
  | { kind: "turn"; session: SessionInfo; turn: TurnInfo; time: string; open?: boolean }
  | { kind: "entry"; entry: Entry; level: number; open?: boolean }
);

/** Neighbouring entries, and one entry that stands for them all. */
export type Burst = { key: string; whole: Entry; members: Entry[] };

/** What gets a row and can be unfolded: a burst, or a turn with the entries that were saved in it. */
export type Stretch = Burst | { key: string; session: SessionInfo; turn: TurnInfo; time: string; members: Entry[] };

const timeOf = (stretch: Stretch) => ("turn" in stretch ? stretch.time : stretch.whole.time);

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

/**
 * Gives each turn one stretch in place of its entries, at the time of its prompt. A turn that saved nothing has one
 * too, if it lies between the oldest entry and `until`.
 */
export function stretchesOf(entries: Entry[], sessions: SessionInfo[], until?: string): Stretch[] {
  const turns = new Map(
    sessions.flatMap((session) =>
      session.turns.map((turn) => {
        // The person's last saves may be stored only by the prompt's own hook.
        const time = Date.parse(turn.since) > Date.parse(turn.started) ? turn.since : turn.started;
        return [turn.id, { key: `turn:${turn.id}`, session, turn, time, members: [] as Entry[] }];
      }),
    ),
  );
  if (turns.size === 0) return burstsOf(entries, true);
  for (const entry of entries) turns.get(entry.turn ?? "")?.members.push(entry);
  const [from, to] = [Date.parse(entries.at(-1)?.started ?? ""), until ? Date.parse(until) : Number.POSITIVE_INFINITY];
  const waiting = [...turns.values()]
    .filter(({ time, members }) => members.length > 0 || (Date.parse(time) >= from && Date.parse(time) < to))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));

  const stretches: (Stretch | Stretch[])[] = [];
  let others: Entry[] = [];
  for (const entry of entries.filter(({ turn }) => !turns.has(turn ?? ""))) {
    while (Date.parse(waiting.at(-1)?.time ?? "") >= Date.parse(entry.time)) {
      stretches.push(burstsOf(others, true), waiting.splice(-1));
      others = [];
    }
    others.push(entry);
  }
  return [...stretches, burstsOf(others, true), waiting.reverse()].flat();
}

export type Folding = {
  /** The keys of rows that the person has opened or shut, against their default. */
  toggled: ReadonlySet<string>;
  /** A gathering entry's saves, once they have come. */
  savesOf: (entry: Entry) => Entry[] | undefined;
};

const sessionOf = (stretch: Stretch) => ("turn" in stretch ? stretch.session.id : stretch.whole.session);

/** Whether the stretch at `index` is the person's, and lies between two turns of this session on one day. */
function liesWithin(session: string, stretches: Stretch[], index: number): boolean {
  const day = startOfDay(timeOf(stretches[index] as Stretch));
  for (let at = index; at < stretches.length; at++) {
    const stretch = stretches[at] as Stretch;
    if (startOfDay(timeOf(stretch)) !== day) break;
    if (sessionOf(stretch) !== null) return "turn" in stretch && stretch.session.id === session;
  }
  return false;
}

export function rowsOf(stretches: Stretch[], sessions: Map<string, SessionInfo>, { toggled, savesOf }: Folding): Row[] {
  const rows: Row[] = [];
  const cardsOf = new Map<string, number>();
  let day: number | undefined;
  let card: { id: string; open: boolean } | undefined;
  const endCard = () => {
    const last = rows.at(-1);
    if (card && last) last.endsCard = true;
    card = undefined;
  };
  stretches.forEach((stretch, index) => {
    const { key, members } = stretch;
    const time = timeOf(stretch);
    if (startOfDay(time) !== day) {
      endCard();
      day = startOfDay(time);
      rows.push({ kind: "day", key: `day:${day}:${rows.length && key}`, time });
    }
    const session = sessions.get(sessionOf(stretch) ?? "");
    if (session?.id !== card?.id && (session || !card || !liesWithin(card.id, stretches, index))) {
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
    // A shut card hides the session's work, and never the person's.
    if (session && !card?.open) return;
    const inCard = card !== undefined;
    const level = inCard ? 2 : 1;
    const open = ("turn" in stretch ? members.length > 0 : stretch.whole.saves > 1) ? toggled.has(key) : undefined;
    if ("turn" in stretch) {
      rows.push({ kind: "turn", key, session: stretch.session, turn: stretch.turn, time, open, inCard });
    } else rows.push({ kind: "entry", key, entry: stretch.whole, level, open, inCard });
    // A restore is a member beside the checkpoint that gathers it.
    const saves = open ? members.flatMap((member) => savesOf(member) ?? [member]) : [];
    for (const save of new Map(saves.map((save) => [save.id, save])).values()) {
      rows.push({ kind: "entry", key: `save:${save.id}`, entry: save, level: level + 1, inCard });
    }
  });
  endCard();
  return rows;
}

/** The time of a row that has a place of its own in the timeline. */
export function placeOf(row: Row): string | undefined {
  if (row.kind === "turn") return row.time;
  return row.kind === "entry" && !isSingleSave(row) ? row.entry.time : undefined;
}

/** Marks each loss above the newest entry, card or day that is older than it. Both lists are newest first. */
export function withLosses(rows: Row[], losses: LossInfo[]): Row[] {
  const marked = [...rows];
  for (const loss of losses) {
    let at = marked.findIndex((row) => Date.parse(placeOf(row) ?? "") <= Date.parse(loss.time));
    if (at < 0) continue;
    if (marked[at - 1]?.kind === "session") at--;
    const above = marked[at - 1];
    if (above?.kind === "day" && startOfDay(above.time) !== startOfDay(loss.time)) at--;
    const inCard = marked[at]?.kind !== "session" && marked[at]?.inCard;
    marked.splice(at, 0, { kind: "loss", key: `loss:${loss.id}`, loss, inCard });
  }
  return marked;
}

export const isSingleSave = (row: Row) => row.key.startsWith("save:");

const GAP = 5;

const HEIGHTS = { day: 34, session: 34 + GAP, turn: 62, entry: 45, loss: 45 };

/** Fixed, so that a row's place is known without drawing it. Matches timeline.css. */
export function heightOf(row: Row): number {
  const own = isSingleSave(row) ? 26 : HEIGHTS[row.kind];
  return row.endsCard ? own + GAP : own;
}

/**
 * Where to scroll so that, with `after` in place of `before`, what is in view stays where it is: the row under the
 * pointer, which is `pointer` below the view's top, or else the first one.
 */
export function keepInView(before: Row[], after: Row[], scrollTop: number, pointer?: number): number {
  const tops = new Map<string, number>();
  let top = 0;
  for (const row of after) {
    tops.set(row.key, top);
    top += heightOf(row);
  }
  top = 0;
  for (const row of before) {
    const now = tops.get(row.key);
    const holds =
      pointer === undefined
        ? top >= scrollTop && (row.kind === "entry" || row.kind === "turn")
        : top + heightOf(row) > scrollTop + pointer && row.kind !== "day";
    if (holds && now !== undefined) return scrollTop + now - top;
    top += heightOf(row);
  }
  return scrollTop;
}
