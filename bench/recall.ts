// How often `recall` puts the right commit first, beside SQLite's plain BM25 on the same text.
// `BELAY_PROJECTS=PATH,PATH npm run bench:recall` takes clones of the projects that bench/questions/ asks about.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ROOT, World } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { quantile, timed } from "./measure.ts";

type Question = { asks: string; commits: string[] };
type Questions = { about: string; head: string; questions: Question[] };

const FOLDER = join(ROOT, "bench/questions");
const SETS = readdirSync(FOLDER).map((name): Questions => JSON.parse(readFileSync(join(FOLDER, name), "utf8")));
const PROJECTS = process.env.BELAY_PROJECTS?.split(",") ?? [];
const repo = "project";

/** FTS5 with its own stemmer and ranking: any word of the question may match. Prints the best ids for each. */
const BM25 = `
import json, re, sqlite3, subprocess, sys
db = sqlite3.connect(":memory:")
db.execute("CREATE VIRTUAL TABLE commits USING fts5(id UNINDEXED, text, tokenize = 'porter unicode61')")
log = subprocess.run(["git", "-C", sys.argv[1], "log", "--no-merges", "--format=%x00%H%n%B%x01", *sys.argv[2:]],
                     capture_output=True, check=True).stdout.decode(errors="replace")
for commit in re.split(r"\\0(?=[0-9a-f]{40}\\n)", log)[1:]:
    message, _, patch = commit[41:].partition("\\1")
    changed = [line for line in patch.split("\\n") if line[:1] in "+-"]
    db.execute("INSERT INTO commits VALUES (?, ?)", (commit[:40], "\\n".join([message, *changed])))
def best(question):
    query = " OR ".join(f'"{word}"' for word in re.findall(r"\\w+", question))
    return [id for id, in db.execute("SELECT id FROM commits(?) ORDER BY rank LIMIT 3", (query,))]
print(json.dumps([best(question) for question in json.load(sys.stdin)]))
`;

/** The commits that an answer names, and whether it calls them matches. */
type Answer = { found: string[]; isClear: boolean };

function scored(questions: Question[], answers: Answer[]): Record<string, string> {
  const rows = questions.map(({ commits }, at) => ({ commits, found: [] as string[], isClear: false, ...answers[at] }));
  const [real, absent] = [true, false].map((isReal) => rows.filter((row) => row.commits.length > 0 === isReal));
  const share = (among: typeof rows = [], holds: (row: (typeof rows)[number]) => boolean) =>
    `${among.filter(holds).length} of ${among.length}`;
  const within = (count: number) => (row: (typeof rows)[number]) =>
    row.found.slice(0, count).some((id) => row.commits.some((right) => right.startsWith(id.slice(0, 7))));
  return {
    first: share(real, within(1)),
    "in the first three": share(real, within(3)),
    "nothing found, wrongly": share(real, ({ found }) => found.length === 0),
    "nothing found, rightly": share(absent, ({ found }) => found.length === 0),
    "no clear match, with an answer": share(real, ({ found, isClear }) => found.length > 0 && !isClear),
    "no clear match, with none": share(absent, ({ found, isClear }) => found.length > 0 && !isClear),
  };
}

test.for(PROJECTS)("%s", async (path) => {
  const world = new World();
  const clone = world.home.at(repo);
  world.git(world.home.path, "clone", "--quiet", "--no-checkout", path, clone);
  const heads = world.git(clone, "rev-list", "--all");
  const set = SETS.find(({ head }) => heads.includes(head));
  if (!set) throw new Error(`${path} has none of the commits at which bench/questions/ was written`);
  world.git(clone, "checkout", "--quiet", "-B", "asked", set.head);
  world.git(clone, "remote", "remove", "origin");
  const { questions } = set;

  await world.serve();
  const assistant = await Assistant.connect(world, await world.client("bench"));
  const recall = async (query: string) => (await assistant.ok("recall", { repo, query })).text;
  const indexing = await timed(async () => {
    await world.ok(["add", clone]);
    while ((await recall("first")).includes("still being built")) await sleep(100);
  });
  const [answers, times]: [Answer[], number[]] = [[], []];
  for (const { asks, commits } of questions) {
    let text = "";
    times.push(await timed(async () => (text = await recall(asks))));
    const found = [...text.matchAll(/^commit (\w+)/gm)].map(([, id]) => id ?? "");
    answers.push({ found, isClear: !text.includes("No clear match") });
    const isRight = found[0] ? commits.some((id) => id.startsWith(found[0]?.slice(0, 7) ?? "")) : commits.length === 0;
    if (process.env.BELAY_SHOW_MISSES && !isRight) console.log(`${asks} (${commits})\n${text}`);
  }

  const bm25 = async (...flags: string[]) => {
    const input = JSON.stringify(questions.map(({ asks }) => asks));
    const { code, stdout, stderr } = await world.exec("python3", ["-c", BM25, clone, ...flags], { input });
    expect(code, stderr).toBe(0);
    return scored(
      questions,
      JSON.parse(stdout).map((found: string[]) => ({ found, isClear: true })),
    );
  };
  console.log(
    `${set.about}\nIndexed in ${(indexing / 1000).toFixed(1)} s; median answer ${quantile(times, 0.5).toFixed(0)} ms`,
  );
  console.table({
    recall: scored(questions, answers),
    "BM25 on the same text": await bm25("--patch", "--unified=0"),
    "BM25 on messages alone": await bm25(),
  });
});
