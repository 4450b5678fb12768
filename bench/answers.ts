// Scores answers to questions, and gives those of SQLite's plain BM25 to compare with.
import { expect } from "vitest";
import type { World } from "../tests/clients/belay.ts";

/** With the ids of all records that are a right answer. */
export type Question = { asks: string; right: string[] };
/** The ids of an answer's results. If it has none, `near` has the first result for each subject that it quotes. */
export type Answer = { found: string[]; near: string[] };

/** FTS5 with its own stemmer and ranking: any word of the question may match. Prints the best ids for each. */
const BM25 = `
import json, re, sqlite3, sys
records, questions = json.load(sys.stdin)
db = sqlite3.connect(":memory:")
db.execute("CREATE VIRTUAL TABLE records USING fts5(id UNINDEXED, text, tokenize = 'porter unicode61')")
db.executemany("INSERT INTO records VALUES (?, ?)", records)
def best(question):
    query = " OR ".join(f'"{word}"' for word in re.findall(r"\\w+", question))
    return [id for id, in db.execute("SELECT id FROM records(?) ORDER BY rank LIMIT 3", (query,))]
print(json.dumps([best(question) for question in questions]))
`;

export async function byBm25(world: World, records: [id: string, text: string][], questions: Question[]) {
  const input = JSON.stringify([records, questions.map(({ asks }) => asks)]);
  const { code, stdout, stderr } = await world.exec("python3", ["-c", BM25], { input });
  expect(code, stderr).toBe(0);
  const best: string[][] = JSON.parse(stdout);
  return best.map((found): Answer => ({ found, near: [] }));
}

/** Asks a question as it is written. With `BELAY_SHOW_MISSES`, prints a wrong answer. */
export async function byRecall(
  recall: (query: string) => Promise<string>,
  { asks, right }: Question,
  idOf: (named: string) => string,
): Promise<Answer> {
  const results = (text: string) =>
    [...text.matchAll(/^(?:commit )?((?<=commit )\w+|session-\w+)/gm)].map(([, id]) => idOf(id ?? ""));
  const text = await recall(asks);
  const [found, near]: [string[], string[]] = [results(text), []];
  for (const subject of text.match(/ask with its words: .*/)?.[0].match(/"(\\.|[^"\\])*"/g) ?? []) {
    near.push(...results(await recall(subject)).slice(0, 1));
  }
  const isRight = found[0] ? right.includes(found[0]) : right.length === 0;
  if (process.env.BELAY_SHOW_MISSES && !isRight) console.log(`${asks} (${right})\n${text}`);
  return { found, near };
}

export function scored(questions: Question[], answers: Answer[]): Record<string, string> {
  const rows = questions.map(({ right }, at) => ({ right, ...(answers[at] as Answer) }));
  const [real, absent] = [true, false].map((isReal) => rows.filter((row) => row.right.length > 0 === isReal));
  const share = (among: typeof rows = [], holds: (row: (typeof rows)[number]) => boolean) =>
    `${among.filter(holds).length} of ${among.length}`;
  const within = (count: number) => (row: (typeof rows)[number]) =>
    row.found.slice(0, count).some((id) => row.right.includes(id));
  return {
    first: share(real, within(1)),
    "in the first three": share(real, within(3)),
    "nothing found, wrongly": share(real, ({ found }) => found.length === 0),
    "but a quoted subject finds it": share(real, ({ near, right }) => near.some((id) => right.includes(id))),
    "nothing found, rightly": share(absent, ({ found }) => found.length === 0),
  };
}
