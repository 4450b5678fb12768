import { expect, test } from "vitest";
import type { FileDiff } from "../api/types";
import { type Line, rowsOf } from "./rows";
import { spansOf } from "./spans";
import { colour } from "./syntax";
import { changedWords } from "./words";

function rows(lines: string[], sideBySide = false) {
  const hunks = [{ old_start: 10, new_start: 20, lines }];
  const file: FileDiff = {
    path: "a.ts",
    old_path: null,
    change: "modified",
    body: "text",
    added: 0,
    removed: 0,
    hunks,
    note: null,
  };
  return rowsOf([file], { sideBySide, images: false, folded: new Set() });
}
const linesOf = (lines: string[]) => rows(lines).flatMap((row) => (row.kind === "line" ? [row.line] : []));
const marked = (line: string, other: string) => changedWords(line, other).map((range) => line.slice(...range));

test("side by side, a change's lines face each other and keep their own numbers", () => {
  const side = (line: Line | undefined, number: "oldNumber" | "newNumber") => line && `${line[number]} ${line.text}`;
  const pairs = rows([" a", "-b", "+c", "+d", " e"], true).flatMap((row) =>
    row.kind === "pair" ? [[side(row.left, "oldNumber"), side(row.right, "newNumber")]] : [],
  );
  expect(pairs).toEqual([
    ["10 a", "20 a"],
    ["11 b", "21 c"],
    [undefined, "22 d"],
    ["12 e", "23 e"],
  ]);
});

test("a carriage return shows only where a file's line ends differ", () => {
  expect(linesOf([" a\r", "-b\r", "+c", "\\"]).map((line) => line.text)).toEqual(["a", "b", "c"]);
  expect(linesOf(["-b", "+b\r"]).map((line) => line.text)).toEqual(["b", "b\r"]);
});

test("each line of a long hunk finds its own colours", () => {
  const lines = linesOf(Array.from({ length: 1000 }, (_, n) => `${" -+"[n % 3]}const n${n} = "${n}";`));
  for (const { block, indexInBlock, text } of lines.filter((_, n) => n % 37 === 0)) {
    const tokens = colour(block.path, block.lines)?.[indexInBlock];
    expect(tokens?.map((token) => token.text).join("")).toBe(text);
    expect(tokens?.[0]).toEqual({ text: "const", kind: "hljs-keyword" });
  }
});

test("only the words that differ are marked", () => {
  expect(marked("if (expiresAt - SKEW < now(b)) {", "if (expiresAt < now(a)) {")).toEqual(["- SKEW ", "b"]);
  expect(marked("今日は晴れです", "今日は雨です")).toEqual(["晴れ"]);
  expect(marked("return total;", "// nothing alike")).toEqual([]);
});

test("a changed range may cross tokens", () => {
  const spans = spansOf(
    [
      { text: "abc", kind: "x" },
      { text: "def", kind: "y" },
    ],
    [[2, 4]],
  );
  expect(spans.map(({ text, kind, changed }) => `${text} ${kind} ${changed}`)).toEqual([
    "ab x false",
    "c x true",
    "d y true",
    "ef y false",
  ]);
});
