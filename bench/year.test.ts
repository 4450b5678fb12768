// What a long history costs, beside one a tenth as long. `npm run bench:year` runs it at 100,000 saves.
import { cpSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BELAY, Folder, type Repo, ROOT, World } from "../tests/clients/belay.ts";
import { Conversation } from "../tests/clients/conversation.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { quantile, residentMb, sample, timed } from "./measure.ts";

const IS_FULL = import.meta.env.MODE === "year";
const SAVES = IS_FULL ? Number(process.env.BELAY_YEAR_SAVES ?? 100_000) : 400;
const REPEATS = IS_FULL ? 31 : 1;
const SETTLE_MS = IS_FULL ? 10_000 : 0;
/** A second is about half a day of this year, so history is packed bit by bit, as in real use. */
const CONFIG = "[history]\nmin_free_mb = 0\npoll_seconds = 1\n";
/** The name and the short-lived text that the `year` example uses. */
const [repo, NEEDLE] = ["year", "brieflyLivedNeedle"];
const ASKED_ABOUT = "src-tauri/crates/engine/src/sessions/steps.rs";
const FAILURE = "RangeError: the limit of 'rows' is too low";

/** One history, and what has been measured of it. */
type Subject = { world: World; project: Folder; figures: Record<string, number> };

function bytesUnder(folder: string): number {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).size, 0);
}

function newWorld(): [World, Folder] {
  const world = new World();
  world.store.write({ "config.toml": CONFIG });
  return [world, new Folder(world.home.at(repo))];
}

async function succeeds(world: World, program: string, args: string[], input = ""): Promise<string> {
  const { code, stdout, stderr } = await world.exec(program, args, { input });
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Waits until the index has caught up. */
async function indexed(world: World): Promise<void> {
  while ((await world.json<{ note: string | null }>(["search", repo, NEEDLE])).note) await sleep(100);
}

async function compacted(world: World, project: Folder, saves: number, fillingMs: number): Promise<Subject> {
  const compacting = await timed(() => world.ok(["compact", repo]));
  await world.stop();
  const figures = {
    "recording or importing, and indexing (s)": fillingMs / 1000,
    "compact (s)": compacting / 1000,
    "disk per save (bytes)": bytesUnder(world.store.path) / saves,
  };
  return { world, project, figures };
}

/** The files are Belay's own source, but for the one that spells out the short-lived text. */
async function recorded(saves: number): Promise<Subject> {
  const [world, project] = newWorld();
  const filter = (path: string) => statSync(path).isDirectory() || /(?<!year)\.(rs|tsx?)$/.test(path);
  for (const folder of ["src-tauri/crates", "ui/src"])
    cpSync(join(ROOT, folder), project.at(folder), { recursive: true, filter });
  const recording = await timed(async () => {
    await succeeds(world, join(dirname(BELAY), "examples", "year"), [project.path, String(saves)]);
    await indexed(await world.serve());
  });
  return compacted(world, project, saves, recording);
}

/** The same states as ShadowGit keeps them: a packed line of commits in the project's folder. */
async function imported({ world: from, project: files }: Subject, saves: number): Promise<Subject> {
  const [world, project] = newWorld();
  const { git_dir } = (await (await from.serve()).repos())[0] as Repo;
  await from.stop();
  const git = (args: string[], input?: string) =>
    succeeds(world, "git", ["--git-dir", project.at(".shadowgit.git"), ...args], input);
  cpSync(files.path, project.path, { recursive: true });
  await git(["init", "--quiet", "--bare"]);
  cpSync(join(git_dir, "objects"), project.at(".shadowgit.git/objects"), { recursive: true });
  const log = await succeeds(world, "git", [
    "-C",
    git_dir,
    "log",
    "--reverse",
    "--date-order",
    "--format=%T %ct",
    "now",
  ]);
  const states = log.trim().split("\n");
  const commits = states.flatMap((state, at) => {
    const [tree = "", time] = state.split(" ");
    const head = `commit refs/heads/main\ncommitter ShadowGit <shadowgit@example.com> ${time} +0000\n`;
    return states[at - 1]?.startsWith(tree) ? [] : `${head}data 9\nAuto-save\nM 040000 ${tree} ""\n\n`;
  });
  await git(["fast-import", "--quiet"], commits.join(""));
  await git(["repack", "--quiet", "-a", "-d"]);

  const pickaxe = async () =>
    expect((await git(["log", "--oneline", "-S", NEEDLE])).trim().split("\n")).toHaveLength(2);
  const pickaxeMs = quantile(await sample(Math.min(REPEATS, 3), pickaxe), 0.5);
  await world.serve();
  const importing = await timed(async () => {
    await world.ok(["add", project.path]);
    await indexed(world);
  });
  const subject = await compacted(world, project, saves, importing);
  subject.figures["git log -S (ms)"] = pickaxeMs;
  return subject;
}

/** Each history takes its turn in each round, so that a change in the machine's speed falls on all alike. */
async function measure(subjects: Subject[]): Promise<void> {
  type Step = (subject: Subject, round: number) => unknown;
  async function inTurn(name: string, work: Step, prepare?: Step) {
    const times = subjects.map((): number[] => []);
    for (let round = 0; round < REPEATS; round++) {
      for (const [at, subject] of subjects.entries()) {
        await prepare?.(subject, round);
        times[at]?.push(await timed(() => work(subject, round)));
      }
    }
    for (const [at, { figures }] of subjects.entries()) figures[name] = quantile(times[at] ?? [], 0.5);
  }

  const start: Step = async ({ world }) => (await world.serve()).ok(["log", repo, "-n", "1"]);
  await inTurn("start-up, to the first answer (ms)", start, ({ world }) => world.stop());
  const assistants = new Map<World, Assistant>();
  for (const { world } of subjects) assistants.set(world, await Assistant.connect(world, await world.client("bench")));
  const tool =
    (name: string, args: object, part: string): Step =>
    async ({ world }) =>
      expect((await assistants.get(world)?.ok(name, { repo, ...args }))?.text).toContain(part);
  await inTurn("search_history (ms)", tool("search_history", { text: NEEDLE }, "scratch.ts"));
  await inTurn("timeline's first page (ms)", ({ world }) => world.ok(["log", repo, "-n", "100"]));
  await inTurn("recall (ms)", tool("recall", { query: "error reading the snapshot path" }, "session"));
  await inTurn("what_changed for a day (ms)", tool("what_changed", {}, "@@"));
  const edit: Step = ({ project }, round) => project.write({ "ui/src/main.tsx": `// ${round}\n` });
  await inTurn("checkpoint (ms)", tool("checkpoint", { title: "Edit" }, "Checkpoint"), edit);
  await inTurn("why (ms)", (subject, round) =>
    tool("why", { path: ASKED_ABOUT, line: 1 + round }, "Line")(subject, round),
  );

  // Each round is a new conversation that makes an attempt of the round before again, and meets a mended failure.
  const talks = new Map<World, Conversation>();
  const talk = ({ world }: Subject) => talks.get(world) as Conversation;
  const hook = (name: string, hint: string, prepare: (subject: Subject) => Promise<() => Promise<string>>) => {
    const hooks = new Map<World, () => Promise<string>>();
    const prepared: Step = async (subject, round) => {
      await talks.get(subject.world)?.ends();
      subject.project.write({ "limit.ts": "export const LIMIT = 1;\n" });
      talks.set(subject.world, new Conversation(subject.world, subject.project, `${name} ${round}`));
      await talk(subject).asked("Raise the limit");
      hooks.set(subject.world, await prepare(subject));
    };
    return inTurn(name, async ({ world }) => expect(await hooks.get(world)?.()).toContain(hint), prepared);
  };
  for (const subject of subjects) {
    subject.project.write({ "limit.ts": "export const LIMIT = 1;\n" });
    const first = new Conversation(subject.world, subject.project);
    await first.asked("Raise the limit");
    for (const [from, to, result] of [
      ["1", "2", "failed"],
      ["2", "3", "passed"],
    ] as const) {
      await first.edits("limit.ts", from, to);
      await first.sees(result, result === "failed" ? FAILURE : "");
    }
    await first.ends();
  }
  await hook("hook, after an edit that repeats an attempt (ms)", "repeats", (subject) =>
    talk(subject).beginsEdit("limit.ts", "1", "2"),
  );
  await hook("hook, after a failure that was mended (ms)", "mended", async (subject) => {
    // Only a failure's last few runs are followed to their mend, so the last round's is mended too.
    await talk(subject).edits("limit.ts", "1", "3");
    await talk(subject).sees("passed");
    subject.project.write({ "limit.ts": "export const LIMIT = 1;\n" });
    return talk(subject).beginsTests("failed", FAILURE);
  });
  await hook("hook, after tests that passed earlier (ms)", "last passed", async (subject) => {
    await talk(subject).sees("passed");
    await talk(subject).edits("limit.ts", "1", "4");
    return talk(subject).beginsTests("failed", "Error: four is too many");
  });
  await hook("hook, at a prompt after the person's edit (ms)", "the person changed", async (subject) => {
    await talk(subject).says("Done.");
    subject.project.write({ "limit.ts": "export const LIMIT = 9;\n" });
    return () => talk(subject).asked("Go on");
  });
  await sleep(SETTLE_MS);
  for (const { world, figures } of subjects) figures["settled memory (MB)"] = residentMb(world.pid);
}

test(`${SAVES} saves, recorded and imported`, { timeout: 60 * 60_000 }, async () => {
  const [few, many] = [await recorded(SAVES / 10), await recorded(SAVES)];
  const ways = { recorded: [few, many], imported: [await imported(few, SAVES / 10), await imported(many, SAVES)] };
  await measure(Object.values(ways).flat());
  for (const [way, [small, large]] of Object.entries(IS_FULL ? ways : {}) as [string, [Subject, Subject]][]) {
    const rows = Object.entries(small.figures).map(([name, before]) => {
      const after = large.figures[name] ?? Number.NaN;
      const [a, b, ratio] = [before, after, after / before].map((value) => Number(value.toPrecision(3)));
      return { [way]: name, [`${SAVES / 10} saves`]: a, [`${SAVES} saves`]: b, ratio };
    });
    console.table(rows);
  }
});
