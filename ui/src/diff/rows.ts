// Lays a diff out as one flat list, of which only the rows in view are drawn.
import type { FileDiff, Hunk } from "../api/types";
import { count } from "../format/amounts";
import type { Token } from "./spans";

/** Neighbouring lines of one side, which are coloured together when the first of them comes into view. */
export type Block = { path: string; lines: string[]; tokens?: Token[][] | null };

export type Line = {
  sign: " " | "-" | "+";
  text: string;
  oldNumber: number;
  newNumber: number;
  /** The line that this one replaces, or that replaces it. */
  counterpart?: string;
  endsUnfinished?: boolean;
  block: Block;
  indexInBlock: number;
};

export type Row = { key: string; file: FileDiff } & (
  | { kind: "file" | "image" | "deferred" }
  | { kind: "note"; text: string }
  | { kind: "gap"; text: string; hunk: Hunk }
  | { kind: "line"; line: Line }
  | { kind: "pair"; left?: Line; right?: Line }
);

/** Small enough to colour within a frame or two. A comment that spans two blocks loses its colour in the second. */
const BLOCK_LINES = 150;

const IMAGE_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  avif: "image/avif",
  bmp: "image/bmp",
  ico: "image/x-icon",
  svg: "image/svg+xml",
};

export const imageType = (path: string) => IMAGE_TYPES[path.match(/\.(\w{3,4})$/)?.[1]?.toLowerCase() ?? ""];

/** Where every line ends in CRLF, that is the file's habit; where only some do, it is part of the change. */
function endsLinesInCrlf(file: FileDiff): boolean {
  return file.hunks.every(({ lines }) =>
    lines.every((line, index) => line.endsWith("\r") || line[0] === "\\" || lines[index + 1]?.[0] === "\\"),
  );
}

/** A hunk's lines as changes: what was removed, and what was added in its place. An unchanged line is on both sides. */
function changesOf(path: string, hunk: Hunk, crlf: boolean): [before: Line[], after: Line[]][] {
  const changes: [Line[], Line[]][] = [];
  const blocks: Record<"old" | "new", Block> = { old: { path, lines: [] }, new: { path, lines: [] } };
  const append = (side: "old" | "new", text: string) => {
    if (blocks[side].lines.length === BLOCK_LINES) blocks[side] = { path, lines: [] };
    return { block: blocks[side], indexInBlock: blocks[side].lines.push(text) - 1 };
  };
  let { old_start: oldNumber, new_start: newNumber } = hunk;
  let last: Line | undefined;
  for (const raw of hunk.lines) {
    if (raw[0] === "\\") {
      if (last) last.endsUnfinished = true;
      continue;
    }
    const sign = raw[0] as Line["sign"];
    const text = raw.slice(1, crlf && raw.endsWith("\r") ? -1 : undefined);
    const line: Line = { sign, text, oldNumber, newNumber, ...append(sign === "-" ? "old" : "new", text) };
    if (sign === " ") append("old", text);
    if (!last || sign === " " || last.sign === " ") changes.push([[], []]);
    if (sign !== "+") changes.at(-1)?.[0].push(line);
    if (sign !== "-") changes.at(-1)?.[1].push(line);
    if (sign !== "+") oldNumber++;
    if (sign !== "-") newNumber++;
    last = line;
  }
  for (const [before, after] of changes) {
    before.forEach((removed, index) => {
      const added = after[index];
      if (!added || added === removed) return;
      removed.counterpart = added.text;
      added.counterpart = removed.text;
    });
  }
  return changes;
}

/** With `headed`, the first of a file's several hunks has a gap above it too, for that hunk's controls. */
export type Layout = { sideBySide: boolean; images: boolean; folded: ReadonlySet<string>; headed?: boolean };

export function rowsOf(files: FileDiff[], { sideBySide, images, folded, headed }: Layout): Row[] {
  const rows: Row[] = [];
  files.forEach((file, fileIndex) => {
    const first = rows.length;
    // Lines wrap differently in the two layouts, and a row keeps its measured height for as long as its key.
    const next = () => ({ file, key: `${fileIndex}:${rows.length - first}:${sideBySide}` });
    const split = sideBySide && file.change !== "added" && file.change !== "deleted";
    rows.push({ ...next(), kind: "file" });
    if (folded.has(file.path)) return;
    if (file.note) rows.push({ ...next(), kind: "note", text: file.note });
    if (file.body === "spare") return;
    if (images && imageType(file.path)) rows.push({ ...next(), kind: "image" });
    else if (file.body === "binary") rows.push({ ...next(), kind: "note", text: "A binary file." });
    if (file.body === "deferred") rows.push({ ...next(), kind: "deferred" });

    const crlf = endsLinesInCrlf(file);
    let shownUpTo = headed && file.hunks.length > 1 ? 1 : undefined;
    for (const hunk of file.hunks) {
      if (shownUpTo !== undefined) {
        const skipped = hunk.new_start - shownUpTo;
        rows.push({ ...next(), kind: "gap", text: skipped > 0 ? count(skipped, "unchanged line") : "", hunk });
      }
      shownUpTo = hunk.new_start;
      for (const [before, after] of changesOf(file.path, hunk, crlf)) {
        shownUpTo += after.length;
        if (split) {
          for (let index = 0; index < Math.max(before.length, after.length); index++) {
            rows.push({ ...next(), kind: "pair", left: before[index], right: after[index] });
          }
        } else {
          for (const line of before[0] === after[0] ? after : before.concat(after)) {
            rows.push({ ...next(), kind: "line", line });
          }
        }
      }
    }
  });
  return rows;
}
