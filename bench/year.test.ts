// What a long history costs, beside one a tenth as long. `npm run bench:year` runs it at 100,000 saves.
import { cpSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BELAY, Folder, type Repo, ROOT, World } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { quantile, residentMb, sample, timed } from "./measure.ts";

const IS_FULL = import.meta.env.MODE === "year";
const SAVES = IS_FULL ? Number(process.env.BELAY_YEAR_SAVES ?? 100_000) : 400;
const REPEATS = IS_FULL ? 15 : 1;
const SETTLE_MS = IS_FULL ? 10_000 : 0;
const CONFIG = "[history]\nmin_free_mb = 0\n";
/** The name and the short-lived text that the `year` example uses. */
const [repo, NEEDLE] = ["year", "brieflyLivedNeedle"];

type Figures = Record<string, number>;

const median = async (work: () => unknown, prepare?: (run: number) => unknown, repeats = REPEATS) =>
  quantile(await sample(repeats, work, prepare), 0.5);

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

/** The files are Belay's own source, but for the one that spells out the short-lived text. */
async function record(saves: number): Promise<[World, Folder, Figures]> {
  const [world, project] = newWorld();
  const filter = (path: string) => statSync(path).isDirectory() || /(?<!year)\.(rs|tsx?)$/.test(path);
  for (const folder of ["src-tauri/crates", "ui/src"])
    cpSync(join(ROOT, folder), project.at(folder), { recursive: true, filter });
  const recording = await timed(async () => {
    await succeeds(world, join(dirname(BELAY), "examples", "year"), [project.path, String(saves)]);
    await indexed(await world.serve());
  });
  return [world, project, { "recording or importing, and indexing (s)": recording / 1000 }];
}

/** The same states as ShadowGit keeps them: a packed line of commits in the project's folder. */
async function asShadowgit(from: World, files: Folder): Promise<[World, Folder]> {
  const [world, project] = newWorld();
  const { git_dir } = (await from.repos())[0] as Repo;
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
  return [world, project];
}

async function measure(world: World, project: Folder, saves: number): Promise<Figures> {
  const compact = await timed(() => world.ok(["compact", repo]));
  const client = await world.client("bench");
  await world.stop();
  const figures: Figures = {
    "compact (s)": compact / 1000,
    "disk per save (bytes)": bytesUnder(world.store.path) / saves,
  };
  const start = async () => {
    await world.serve();
    await world.ok(["log", repo, "-n", "1"]);
  };
  figures["start-up, to the first answer (ms)"] = await median(start, () => world.stop());
  const assistant = await Assistant.connect(world, { ...client, url: world.url });
  const tool = (name: string, args: object, part: string) => async () =>
    expect((await assistant.ok(name, { repo, ...args })).text).toContain(part);
  figures["search_history (ms)"] = await median(tool("search_history", { text: NEEDLE }, "scratch.ts"));
  figures["timeline's first page (ms)"] = await median(() => world.ok(["log", repo, "-n", "100"]));
  figures["recall (ms)"] = await median(tool("recall", { query: "error reading the snapshot path" }, "session"));
  figures["what_changed for a day (ms)"] = await median(tool("what_changed", {}, "@@"));
  const edit = (run: number) => project.write({ "ui/src/main.tsx": `// ${run}\n` });
  figures["checkpoint (ms)"] = await median(tool("checkpoint", { title: "Edit" }, "Checkpoint"), edit);
  await sleep(SETTLE_MS);
  figures["settled memory (MB)"] = residentMb(world.pid);
  return figures;
}

async function bothWays(saves: number): Promise<Record<string, Figures>> {
  const [recorder, files, recording] = await record(saves);
  const recorded = { ...recording, ...(await measure(recorder, files, saves)) };
  if (IS_FULL) console.log(`recorded ${saves}`, recorded);
  const [importer, project] = await asShadowgit(recorder, files);
  await recorder.stop();

  const pickaxe = async () => {
    const found = await succeeds(importer, "git", [
      "-C",
      project.at(".shadowgit.git"),
      "log",
      "--oneline",
      "-S",
      NEEDLE,
    ]);
    expect(found.trim().split("\n")).toHaveLength(2);
  };
  const git = { "git log -S (ms)": await median(pickaxe, undefined, Math.min(REPEATS, 3)) };
  await importer.serve();
  const importing = await timed(async () => {
    await importer.ok(["add", project.path]);
    await indexed(importer);
  });
  const took = { "recording or importing, and indexing (s)": importing / 1000 };
  const imported = { ...took, ...(await measure(importer, project, saves)), ...git };
  await importer.stop();
  return { [`recorded ${saves}`]: recorded, [`imported ${saves}`]: imported };
}

test(`${SAVES} saves, recorded and imported`, { timeout: 60 * 60_000 }, async () => {
  const rows: Record<string, Figures> = {};
  for (const saves of [SAVES / 10, SAVES]) {
    for (const [column, figures] of Object.entries(await bothWays(saves))) {
      for (const [name, value] of Object.entries(figures))
        rows[name] = { ...rows[name], [column]: +value.toPrecision(3) };
    }
    if (IS_FULL) console.table(rows);
  }
});
