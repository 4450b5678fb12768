// How often `recall` puts the right commit first, beside SQLite's plain BM25 on the same text.
// `BELAY_PROJECTS=PATH,PATH npm run bench:recall` takes clones of the projects that bench/questions/ asks about.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { ROOT, World } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { type Answer, byBm25, byRecall, scored } from "./answers.ts";
import { quantile, timed } from "./measure.ts";

type Questions = { about: string; head: string; questions: { asks: string; commits: string[] }[] };

const FOLDER = join(ROOT, "bench/questions");
const SETS = readdirSync(FOLDER).map((name): Questions => JSON.parse(readFileSync(join(FOLDER, name), "utf8")));
const PROJECTS = process.env.BELAY_PROJECTS?.split(",") ?? [];
const repo = "project";
const WHY_FILES = 40;

const short = (id: string): string => id.slice(0, 7);

/** Each commit's id, with its message and the lines that these `flags` make git show as changed. */
function commitsOf(world: World, clone: string, ...flags: string[]): [string, string][] {
  const log = world.git(clone, "log", "--no-merges", "--format=%x00%H%n%B%x01", ...flags);
  const commits = log.split(/\0(?=[0-9a-f]{40}\n)/).slice(1);
  return commits.map((commit) => {
    const [message, patch = ""] = commit.slice(41).split("\x01");
    return [short(commit), [message, ...patch.split("\n").filter((line) => /^[+-]/.test(line))].join("\n")];
  });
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
  const questions = set.questions.map(({ asks, commits }) => ({ asks, right: commits.map(short) }));

  await world.serve();
  const assistant = await Assistant.connect(world, await world.client("bench"));
  const recall = async (query: string) => (await assistant.ok("recall", { repo, query })).text;
  const indexing = await timed(async () => {
    await world.ok(["add", clone]);
    while ((await recall("first")).includes("still being built")) await sleep(100);
  });
  const [answers, times]: [Answer[], number[]] = [[], []];
  for (const question of questions) {
    times.push(await timed(() => recall(question.asks)));
    answers.push(await byRecall(recall, question, short));
  }

  // On a first day, `why` has only the project's commits to go by.
  const sources = world.git(clone, "grep", "--count", "-I", "").trim().split("\n");
  const whyTimes: number[] = [];
  for (const source of sources.filter((_, at) => at % Math.ceil(sources.length / WHY_FILES) === 0)) {
    const [, file, lines] = source.match(/^(.*):(\d+)$/) ?? [];
    const question = { repo, path: file, line: Math.ceil(Number(lines) / 2) };
    whyTimes.push(await timed(() => assistant.call("why", question)));
  }
  const [median, worst] = [0.5, 1].map((share) => quantile(whyTimes, share).toFixed(0));
  console.log(`why, for the middle line of ${whyTimes.length} files: median ${median} ms, slowest ${worst} ms`);

  const bm25 = async (...flags: string[]) =>
    scored(questions, await byBm25(world, commitsOf(world, clone, ...flags), questions));
  console.log(
    `${set.about}\nIndexed in ${(indexing / 1000).toFixed(1)} s; median answer ${quantile(times, 0.5).toFixed(0)} ms`,
  );
  console.table({
    recall: scored(questions, answers),
    "BM25 on the same text": await bm25("--patch", "--unified=0"),
    "BM25 on messages alone": await bm25(),
  });
});
