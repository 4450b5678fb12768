import type { Range } from "./words";

export type Token = { text: string; kind: string };
export type Span = Token & { start: number; changed: boolean };

/** Cuts a line's tokens where its changed ranges start and end. */
export function spansOf(tokens: Token[], ranges: Range[]): Span[] {
  const edges = ranges.flat();
  const spans: Span[] = [];
  let start = 0;
  let passed = 0;
  for (const { text, kind } of tokens) {
    for (let rest = text; rest; ) {
      while ((edges[passed] ?? Number.POSITIVE_INFINITY) <= start) passed++;
      const length = Math.min(rest.length, (edges[passed] ?? Number.POSITIVE_INFINITY) - start);
      spans.push({ text: rest.slice(0, length), kind, start, changed: passed % 2 === 1 });
      rest = rest.slice(length);
      start += length;
    }
  }
  return spans;
}
