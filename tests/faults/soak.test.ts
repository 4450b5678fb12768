// Many repositories and clients under steady churn. `npm run faults:soak` keeps it up for 30 minutes.
import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { openFiles, quantile, residentMb, threads } from "../../bench/measure.ts";
import { Folder, type Repo, World } from "../clients/belay.ts";
import { Assistant } from "../clients/mcp.ts";
import { Chance } from "./chance.ts";
import { expectRecorded, expectSound } from "./history.ts";

const IS_FULL = import.meta.env.MODE === "soak";
const SECONDS = IS_FULL ? 30 * 60 : 10;
const [REPOS, CLIENTS, SOURCES] = [20, 8, 60];
/** `max_wait_seconds` and as much again: a save that waits longer was held up by something else. */
const STARVED_MS = 10_000;
/** From the middle third of the run to the last; the first fills the caches. */
const MOST_GROWTH = 1.15;

const chance = new Chance("soak");
const source = (number: number) => `src/part${number % 6}/file${number}.ts`;
const code = (mark: string) =>
  Array.from({ length: 40 }, (_, line) => `export const value${line} = ${line === 20 ? `"${mark}"` : line};\n`).join(
    "",
  );
const many = (count: number, path: (number: number) => string, mark: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, number) => [path(number), code(`${mark} ${number}`)]));
const usage = (pid: number) => ({
  megabytes: Math.round(residentMb(pid)),
  threads: threads(pid),
  files: openFiles(pid),
});

/** A build, a package install or a branch switch. */
async function churn(world: World, project: Folder, mark: string): Promise<void> {
  const git = async (...args: string[]) => {
    const { code, stderr } = await world.exec("git", args, { cwd: project.path });
    expect(code, stderr).toBe(0);
  };
  const kind = chance.pick(["dist", "node_modules", "branch"]);
  if (kind === "branch") {
    await git("switch", "--quiet", "-");
    return;
  }
  await rm(project.at(kind), { recursive: true, force: true });
  await rm(project.at("generated"), { recursive: true, force: true });
  project.write(many(150, (number) => `${kind}/package${number % 30}/file${number}.js`, mark));
  project.write({ ...many(5, (number) => `generated/${mark}/${number}.ts`, mark), "package-lock.json": code(mark) });
}

/** One conversation, in a folder that branch switches leave alone. */
async function converse(assistant: Assistant, repo: string, name: string, mark: string): Promise<void> {
  const { sessionId } = (await assistant.ok("start_session", { repo, description: `Work on ${mark}` })).facts;
  await assistant.ok("recall", { repo, query: "work on the parser" });
  const write = await assistant.request("write_file", { repo, path: `work/${name}.ts`, content: code(mark) });
  const written = await assistant.redeem("write_file", write);
  expect(written.facts.status, written.text).toBe("done");
  expect((await assistant.ok("read_file", { repo, path: `work/${name}.ts` })).text).toContain(mark);
  await assistant.ok("checkpoint", { repo, title: `Wrote ${mark}` });
  await assistant.ok("search_history", { repo, text: mark });
  await assistant.ok("what_changed", { repo, since: "5 minutes ago" });
  await assistant.ok("git_command", { repo, command: "log --oneline -5" });
  await assistant.ok("end_session", { sessionId, outcome: "worked" });
}

function branchingProject(world: World, name: string): Folder {
  const project = world.project(name, { ".gitignore": "dist\n", ...many(SOURCES, source, "main") });
  world.git(project.path, "switch", "--quiet", "--create", "feature");
  project.write(many(10, (number) => source(SOURCES - 5 + number), "feature"));
  world.git(project.path, "add", "--all");
  world.git(project.path, "commit", "--quiet", "--message", "Feature");
  // Belay leaves out node_modules by itself; this keeps it from the list that git gives for comparison.
  return project.write({ ".git/info/exclude": "node_modules\n" });
}

test(`${REPOS} repositories and ${CLIENTS} clients for ${SECONDS} s`, { timeout: (SECONDS + 300) * 1000 }, async () => {
  const world = await new World().serve();
  for (let number = 0; number < REPOS; number++) await world.ok(["add", branchingProject(world, `repo${number}`).path]);
  const repos = await world.repos();
  const [busy, ...quiet] = repos as [Repo, ...Repo[]];
  const assistants = new Map<string, Assistant>();
  for (let number = 0; number < CLIENTS; number++) {
    const name = `client${number}`;
    assistants.set(name, await Assistant.connect(world, await world.client(name, "--mode", "chat")));
  }

  const end = Date.now() + SECONDS * 1000;
  const rounds: Record<string, number> = {};
  const every = async (ms: number, name: string, work: (mark: string) => unknown) => {
    do {
      rounds[name] = (rounds[name] ?? 0) + 1;
      await work(`${name}-${rounds[name]}`);
      await sleep(chance.below(2 * ms));
    } while (Date.now() < end);
  };
  const waits: number[] = [];
  const samples: ReturnType<typeof usage>[] = [];
  await Promise.all([
    every(20, "busy", (mark) => new Folder(busy.path).write({ [`hot/${chance.below(50)}.ts`]: code(mark) })),
    every(1000, "churn", (mark) => churn(world, new Folder(chance.pick(repos).path), mark)),
    every(1000, "probe", async (mark) => {
      const [repo, start] = [chance.pick(quiet), performance.now()];
      new Folder(repo.path).write({ "probe.txt": mark });
      const recorded = async () => (await world.exec("git", ["-C", repo.git_dir, "show", "now:probe.txt"])).stdout;
      await expect.poll(recorded, { interval: 100 }).toBe(mark);
      waits.push(performance.now() - start);
    }),
    ...[...assistants].map(([name, assistant]) =>
      every(IS_FULL ? 5000 : 1000, "conversation", (mark) => converse(assistant, chance.pick(repos).name, name, mark)),
    ),
    IS_FULL && every(1000, "sample", () => samples.push(usage(world.pid))),
  ]);

  for (const repo of repos) await expectRecorded(world, repo);
  expect((await world.repos()).map((repo) => repo.state)).toEqual(repos.map(() => "watching"));
  expect(await world.stop()).toBe(0);
  for (const repo of repos) await expectSound(world, repo);
  if (!IS_FULL) return;

  console.log(rounds, "ms until a quiet repository's save is recorded (median, 99%, most):");
  console.log([0.5, 0.99, 1].map((share) => Math.round(quantile(waits, share))));
  for (const name of ["megabytes", "threads", "files"] as const) {
    const third = (number: number) => samples.filter((_, at) => Math.floor((at * 3) / samples.length) === number);
    const medians = [0, 1, 2]
      .map((number) => third(number).map((sample) => sample[name]))
      .map((of) => quantile(of, 0.5));
    console.log(`${name}, the median of each third: ${medians.join(", ")}`);
    expect.soft(medians[2], name).toBeLessThanOrEqual((medians[1] ?? 0) * MOST_GROWTH);
  }
  expect(quantile(waits, 1)).toBeLessThan(STARVED_MS);
});
