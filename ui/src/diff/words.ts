/** Offsets into a line: from the first, up to the second. */
export type Range = [start: number, end: number];

/** Comparing words takes time in the product of their counts. Past this, the middle is marked whole. */
const MOST_PAIRS = 40_000;

/** With less in common than this, marks on nearly every word would say nothing. */
const LEAST_SHARED = 0.3;

// Ideographs and kana are written without spaces, so each counts as a word.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const WORD = new RegExp(String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+|\s+|.`, "gsu");

/** Which of `own` are not in the longest run of words that it shares, in order, with `other`. */
function unshared(own: string[], other: string[]): boolean[] {
  const changed = own.map(() => true);
  if (own.length * other.length > MOST_PAIRS) return changed;
  const width = other.length + 1;
  const table = new Uint16Array((own.length + 1) * width);
  const longest = (i: number, j: number) => table[i * width + j] ?? 0;
  for (let i = own.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      table[i * width + j] =
        own[i] === other[j] ? longest(i + 1, j + 1) + 1 : Math.max(longest(i + 1, j), longest(i, j + 1));
    }
  }
  for (let i = 0, j = 0; i < own.length && j < other.length; ) {
    if (own[i] === other[j]) {
      changed[i++] = false;
      j++;
    } else if (longest(i + 1, j) >= longest(i, j + 1)) i++;
    else j++;
  }
  return changed;
}

/** The parts of a line that its counterpart on the other side of a change does not have. */
export function changedWords(line: string, counterpart: string): Range[] {
  const own = line.match(WORD) ?? [];
  const other = counterpart.match(WORD) ?? [];
  const shorter = Math.min(own.length, other.length);
  let head = 0;
  while (head < shorter && own[head] === other[head]) head++;
  let tail = 0;
  while (tail < shorter - head && own.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const changed = unshared(own.slice(head, own.length - tail), other.slice(head, other.length - tail));

  const ranges: Range[] = [];
  let offset = 0;
  let shared = 0;
  own.forEach((word, index) => {
    const last = ranges.at(-1);
    if (!changed[index - head]) shared += word.trim().length;
    else if (last && line.slice(last[1], offset).trim() === "") last[1] = offset + word.length;
    else ranges.push([offset, offset + word.length]);
    offset += word.length;
  });
  return shared < LEAST_SHARED * Math.max(line.trim().length, counterpart.trim().length) ? [] : ranges;
}
