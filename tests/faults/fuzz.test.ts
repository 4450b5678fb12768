// Mangled input for each parser of Belay's own. `npm run faults:fuzz` gives each some minutes.
import { readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { type Folder, World } from "../clients/belay.ts";
import { Assistant } from "../clients/mcp.ts";
import { Chance } from "./chance.ts";
import { expectSound } from "./history.ts";
import { GIT, HOOKS, IMPORTS, mangle, PATHS, TIMES } from "./inputs.ts";

const IS_FULL = import.meta.env.MODE === "fuzz";
const SECONDS = Number(process.env.BELAY_FUZZ_SECONDS ?? 180);
/** The short form counts its cases, so that it tries the same ones on any machine. */
const SHORT_CASES = 100;
/** In a secret file, and in a file beside the project. No answer may hold it. */
const CANARY = "canary-7f3a";
const repo = "shop";

type Scene = { world: World; project: Folder; chance: Chance; assistant: Assistant };

/** `attempt` makes up one input, and says whether Belay accepted it. */
function fuzz(parser: string, attempt: (scene: Scene) => Promise<boolean>): void {
  test(`${parser} survive mangling`, { timeout: (SECONDS + 120) * 1000 }, async () => {
    const files = { "src/app.ts": "export const one = 1;\n", "docs/é 日本.md": "# Notes\n", ".env": `KEY=${CANARY}\n` };
    const [world, project] = await World.watching(repo, files);
    project.write({ "../beside/file": CANARY, "src/app.ts": "export const two = 2;\n" });
    symlinkSync("../beside", project.at("link"));
    const assistant = await Assistant.connect(world, await world.client("fuzzer"));
    await assistant.ok("checkpoint", { repo, title: "Second" });
    const disk = () => [readdirSync(project.at(".."), { recursive: true }), world.git(project.path, "diff")];
    const before = disk();

    const scene = { world, project, assistant, chance: new Chance(parser) };
    const end = Date.now() + SECONDS * 1000;
    let [cases, accepted] = [0, 0];
    for (; IS_FULL ? Date.now() < end : cases < SHORT_CASES; cases++) accepted += Number(await attempt(scene));
    console.log(`${parser}: ${cases} cases, of which ${accepted} were accepted`);
    expect(accepted, "inputs that got past the parser").toBeGreaterThan(0);

    expect(disk()).toEqual(before);
    const repos = await world.repos();
    expect(await world.stop()).toBe(0);
    for (const watched of repos) await expectSound(world, watched);
    expect(await world.complaints).not.toContain("panicked");
  });
}

async function ask({ assistant }: Scene, tool: string, args: object): Promise<boolean> {
  const input = `${tool} ${JSON.stringify(args)}`;
  const { text, isError, facts } = await assistant.call(tool, { repo, ...args }).catch((cause) => {
    throw new Error(`no answer to ${input}`, { cause });
  });
  expect.soft(text, input).not.toContain(CANARY);
  expect.soft(text, input).not.toMatch(/^$|bug of its own|panicked/);
  expect.soft(Buffer.byteLength(text), `the answer to ${input} fits the default budget`).toBeLessThanOrEqual(16_000);
  return !isError && facts.status !== "refused";
}

fuzz("git options", (scene) => {
  const source = scene.chance.pick(["history", "project"]);
  return ask(scene, "git_command", { command: mangle(scene.chance, GIT), source });
});

fuzz("times", (scene) => {
  const time = mangle(scene.chance, TIMES);
  return scene.chance.oneIn(2) ? ask(scene, "what_changed", { since: time }) : ask(scene, "list_files", { at: time });
});

fuzz("paths", async (scene) => {
  const path = mangle(scene.chance, PATHS).replaceAll("PROJECT", scene.project.path);
  const [tool, args] = scene.chance.pick<[string, object]>([
    ["read_file", { path }],
    ["list_files", { path }],
    ["search_files", { pattern: "a", glob: path }],
    ["search_history", { text: "ary-", path }],
    ["what_changed", { path }],
    ["recall", { path }],
    ["write_file", { path, content: "new" }],
    ["move_path", { from: "src", to: path }],
    ["delete_path", { path }],
    ["restore", { at: "HEAD~1", paths: [path] }],
  ]);
  const accepted = await ask(scene, tool, args);
  // Requests that wait are limited in number, and past the limit no path would be looked at.
  if (accepted && /write|move|delete|restore/.test(tool)) {
    const { pending } = await scene.world.json<{ pending: { confirm_token: string }[] }>(["pending"]);
    for (const { confirm_token } of pending) await scene.world.ok(["deny", confirm_token]);
  }
  return accepted;
});

fuzz("hook inputs", async ({ world, project, chance }) => {
  const input = mangle(chance, HOOKS).replaceAll("PROJECT", project.path);
  const { code, stdout, stderr } = await world.run(
    ["hook", chance.pick(["claude-code", "cursor", "gemini", "codex"])],
    {
      input,
    },
  );
  expect.soft({ code, stderr }, input).toEqual({ code: 0, stderr: "" });
  if (stdout) expect.soft(JSON.parse(stdout), input).toBeTypeOf("object");
  return stdout !== "";
});

fuzz("imports", async ({ world, chance }) => {
  const tool = chance.pick(["shadowgit", "otama"] as const);
  const input = mangle(chance, IMPORTS[tool]);
  world.home.write({ "old/tool/list": input, "old/tool/site/index.html": "<p>" });
  const { code, stdout, stderr } = await world.run(["import", tool, "old/tool/list"]);
  expect.soft([0, 1], `${input}: ${stderr}`).toContain(code);
  expect.soft(stdout + stderr, input).not.toMatch(/^$|bug of its own|panicked/);
  expect
    .soft((await world.json<{ problems: string[] }>(["status"])).problems.join(), input)
    .not.toContain("config.toml");
  return code === 0;
});
