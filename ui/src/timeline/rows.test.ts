import { expect, test } from "vitest";
import type { Entry, SessionInfo, TurnInfo } from "../api/types";
import { burstsOf, keepInView, type Row, rowsOf, stretchesOf } from "./rows";

function save(minute: number, subject: string, more: Partial<Entry> = {}): Entry {
  const time = new Date(2026, 2, 14, 12, minute).toISOString();
  const counts = { files: 1, added: 2, removed: 1, saves: 0 };
  const none = { body: "", branch: null, commands: [], result: null };
  const byThePerson = { client: null, session: null, turn: null, author_unknown: false };
  return {
    id: `at${minute}`,
    from: `before${minute}`,
    time,
    started: time,
    kind: "save",
    subject,
    ...counts,
    ...none,
    ...byThePerson,
    ...more,
  };
}

function layOut(entries: Entry[], toggled: string[] = [], reverted = false): Row[] {
  const sessions = new Map([["s", { id: "s", goal: "Goal", reverted } as SessionInfo]]);
  return rowsOf(burstsOf(entries, true), sessions, { toggled: new Set(toggled), savesOf: () => undefined });
}

const outline = (rows: Row[]) => rows.map((row) => (row.kind === "entry" ? `${row.level} ${row.entry.id}` : row.kind));

test("saves of the same file fold into one burst, until a long pause", () => {
  const bursts = burstsOf(
    [save(40, "Edit a"), save(38, "Edit a", { kind: "group", saves: 3 }), save(5, "Edit a")],
    true,
  );
  expect(bursts.map(({ whole }) => whole)).toMatchObject([
    { id: "at40", from: "before38", saves: 4, added: 4 },
    { id: "at5", saves: 0 },
  ]);
});

test("an unfolded burst stays unfolded as it grows", () => {
  const older = [save(2, "Edit a"), save(1, "Edit a")];
  const key = layOut(older)[1]?.key ?? "";
  expect(outline(layOut([save(3, "Edit a"), ...older], [key]))).toEqual(["day", "1 at3", "2 at3", "2 at2", "2 at1"]);
});

test("a session is a card, which starts shut if its work was taken back", () => {
  const entries = [save(3, "Edit a"), save(2, "Edit a", { session: "s" }), save(-1440, "Edit a")];
  expect(outline(layOut(entries))).toEqual(["day", "1 at3", "session", "2 at2", "day", "1 at-1440"]);
  expect(outline(layOut(entries, [], true))).toEqual(["day", "1 at3", "session", "day", "1 at-1440"]);
});

test("the view follows the rows that it showed, even if the first of them was regrouped", () => {
  const [c, b, a] = [save(3, "C"), save(2, "B"), save(1, "A")];
  const before = layOut([c, b, a]);
  expect(keepInView(before, layOut([save(4, "D"), c, b, a]), 70)).toBe(70 + 45);
  expect(keepInView(before, layOut([c, a]), 70)).toBe(70 - 45);
});

test("a turn takes the place of its saves, and the person's edits between turns stay in sight in the card", () => {
  const turn = (number: number, minute: number) => {
    const { time } = save(minute, "");
    return { id: `s/${number}`, started: time, since: time } as TurnInfo;
  };
  const session = { id: "s", reverted: false, turns: [turn(1, 2), turn(2, 10), turn(3, 20)] } as SessionInfo;
  const by = (turn: string) => ({ session: "s", turn });
  const entries = [
    save(30, "Later"),
    save(12, "B", by("s/2")),
    save(10, "Mine"),
    save(3, "A", by("s/1")),
    save(1, "Old"),
  ];
  const keys = (toggled: string[]) =>
    rowsOf(stretchesOf(entries, [session]), new Map([["s", session]]), {
      toggled: new Set(toggled),
      savesOf: () => undefined,
    })
      .filter((row) => row.inCard)
      .map((row) => (row.kind === "entry" ? row.entry.subject : row.key));
  expect(keys(["turn:s/2"])).toEqual(["session:s:0", "turn:s/3", "turn:s/2", "B", "Mine", "turn:s/1"]);
  expect(keys(["session:s:0"])).toEqual(["session:s:0", "Mine"]);
});

test("the row under the pointer stays there, also when a row comes between it and the view's top", () => {
  const [c, b, a] = [save(3, "C"), save(2, "B"), save(1, "A")];
  expect(keepInView(layOut([c, a]), layOut([c, b, a]), 0, 34 + 45 + 10)).toBe(45);
  expect(keepInView(layOut([c, a]), layOut([c, b, a]), 0, 34 + 10)).toBe(0);
});
