// The owner's own use of history, and the manners of the command line.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { BELAY, type Folder, World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

/** A project whose second snapshot changes two files. */
async function edited(): Promise<[World, Folder]> {
  const [world, project] = await World.watching("shop", {
    "src/cart.ts": "retryWithBackoff()\n",
    "README.md": "one\n",
  });
  await world.ok(["pause", "shop"]);
  project.write({ "src/cart.ts": "giveUp()\n", "README.md": "two\n" });
  await world.ok(["resume", "shop"]);
  await world.ok(["log", "shop"]);
  return [world, project];
}

test("log, diff, search and git take the repository from the current folder", async () => {
  const [world, project] = await edited();
  const cwd = project.at("src");
  expect((await world.ok(["log"], { cwd })).trim().split("\n")).toHaveLength(2);
  expect(await world.json(["log", "-n", "1"], { cwd })).toMatchObject({ entries: [{ files: 2 }] });
  expect(await world.ok(["diff", "./cart.ts", "HEAD~1"], { cwd })).toBe(
    "--- a/src/cart.ts\n+++ b/src/cart.ts\n@@ -1,1 +1,1 @@\n-retryWithBackoff()\n+giveUp()\n",
  );
  expect(await world.ok(["diff", "--stat"], { cwd })).toMatch(/README\.md +\+1 -1\n.*src\/cart\.ts +\+1 -1\n$/);
  expect(await world.ok(["git", "show", "HEAD~1:README.md"], { cwd })).toBe("one\n");
  expect(await world.ok(["git", "--project", "shop", "log", "--format=%s"])).toBe("Start\n");
  await expect
    .poll(() => world.ok(["search", "WithBack"], { cwd }))
    .toMatch(/src\/cart\.ts.*vanished.*\n +1 {2}retryWithBackoff/);
});

test("restore previews and asks, touches only what was named, and can be taken back", async () => {
  const [world, project] = await edited();
  const args = ["restore", "cart.ts", "--at", "HEAD~1"];
  const cwd = project.at("src");
  for (const input of ["", "n\n"]) expect(await world.fails(args, { cwd, input })).toMatch(/src\/cart\.ts[\s\S]*--yes/);
  expect(project.read("src/cart.ts")).toBe("giveUp()\n");

  const done = await world.ok(args, { cwd, input: "y\n" });
  expect([project.read("src/cart.ts"), project.read("README.md")]).toEqual(["retryWithBackoff()\n", "two\n"]);
  const wayBack = /belay (restore .*)/.exec(done)?.[1]?.split(" ") ?? [];
  await world.ok([...wayBack, "--yes"]);
  expect(project.read("src/cart.ts")).toBe("giveUp()\n");
  expect(await world.fails(["restore", "shop", "../elsewhere", "--at", "HEAD", "--yes"])).toContain("outside");
});

test("restore brings back a deleted folder, and --to writes elsewhere", async () => {
  const [world, project] = await edited();
  const { entries } = await world.json<{ entries: { id: string }[] }>(["log", "shop"]);
  rmSync(project.at("src"), { recursive: true });
  await world.ok(["restore", project.at("src"), "--at", entries[0]?.id ?? "", "--yes"]);
  expect(project.read("src/cart.ts")).toBe("giveUp()\n");

  await world.ok(["restore", "shop", "--at", entries[1]?.id ?? "", "--to", "copy"]);
  expect([world.home.read("copy/README.md"), project.read("README.md")]).toEqual(["one\n", "two\n"]);
});

test("undo takes back the last session, but for a file left out", async () => {
  const [world, project] = await World.watching("shop", { a: "1\n", b: "1\n" });
  const assistant = await Assistant.connect(world, await world.client("helper"));
  const { sessionId } = (await assistant.ok("start_session", { repo: "shop", description: "Try twos" })).facts;
  project.write({ a: "2\n", b: "2\n" });
  await assistant.ok("end_session", { sessionId });

  expect(await world.fails(["undo", "shop", "--leave-out", "c", "--yes"])).toContain("does not touch c");
  await world.ok(["undo", "--leave-out", "b", "--yes"], { cwd: project.path });
  expect([project.read("a"), project.read("b")]).toEqual(["1\n", "2\n"]);

  await world.ok(["forget", String(sessionId)]);
  expect(await world.ok(["sessions", "shop"])).not.toContain("Try twos");
});

test("pause without a name means the current repository, or all of them outside any", async () => {
  const [world, project] = await World.watching("one", {});
  await world.ok(["add", world.project("two", {}).path]);
  const paused = async () => (await world.repos()).filter((repo) => repo.state === "paused").map((repo) => repo.name);
  await world.ok(["pause"], { cwd: project.path });
  expect(await paused()).toEqual(["one"]);
  await world.ok(["pause"]);
  expect(await world.ok(["resume"], { cwd: project.path })).toContain("two is still paused");
  await world.ok(["resume", "--all"], { cwd: project.path });
  expect(await paused()).toEqual([]);
});

test("remove keeps history unless told otherwise, and purge needs a yes", async () => {
  const [world, project] = await edited();
  const history = (await world.repos())[0]?.git_dir ?? "";
  await world.ok(["remove", "shop"]);
  await world.ok(["add", project.path]);
  await world.ok(["compact", "shop"]);
  await world.fails(["purge", "shop", "README.md"]);
  expect(await world.ok(["git", "shop", "show", "HEAD~1:README.md"])).toBe("one\n");

  rmSync(project.at("README.md"));
  await world.ok(["purge", "shop", "README.md", "--yes"]);
  expect(world.git(history, "log", "--all", "--name-only", "--format=")).not.toContain("README.md");
  await world.ok(["remove", "shop", "--delete-history"]);
  expect([existsSync(history), await world.repos()]).toEqual([false, []]);
});

test("a client's rights can be changed without a new token", async () => {
  const [world] = await World.watching("shop", {});
  const assistant = await Assistant.connect(world, await world.client("a", "--mode", "read-only", "--repo", "shop"));
  expect(await assistant.tools()).not.toContain("restore");
  await world.ok(["client", "set", "a", "--mode", "click", "--tools", "history"]);
  expect(await world.json(["client", "list"])).toMatchObject({ clients: [{ tools: "history", repos: ["shop"] }] });
  expect((await assistant.tools()).filter((name) => ["restore", "write_file"].includes(name))).toEqual(["restore"]);
});

test("every listing gives an object with --json, and plain text without", async () => {
  const [world, project] = await edited();
  const listings = "status,log,diff,search a,sessions,connect,client list,pending,grants,audit,doctor,stats".split(",");
  for (const args of listings.map((words) => words.split(" "))) {
    expect(await world.ok([...args, "--json"], { cwd: project.path })).toMatch(/^\{\n {2}"[\s\S]*\}\n$/);
    expect(await world.ok(args, { cwd: project.path })).toMatch(/^([^\p{Cc}]*\n)+$/u);
  }
});

test("a preview shows control characters in place of obeying them", async () => {
  const [world] = await World.watching("shop", {});
  const assistant = await Assistant.connect(world, await world.client("a"));
  const write = await assistant.request("write_file", { repo: "shop", path: "a", content: "hidden\x1b[2K\rshown\n" });
  const preview = await world.ok(["pending", write.confirm_token], { env: { CLICOLOR_FORCE: "1" } });
  expect(preview).toContain("\x1b[32m+hidden\\u{1b}[2K\\rshown");
});

test("a closed pipe ends a command quietly", async () => {
  const [world] = await World.watching("shop", { big: "line\n".repeat(100_000) });
  for (const args of [
    ["git", "shop", "show", "HEAD:big"],
    ["diff", "shop"],
    ["--json", "diff", "shop"],
    ["completions", "zsh"],
  ]) {
    const child = spawn(BELAY, args, { env: world.env });
    child.stdout.destroy();
    expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
  }
});

test("bash's completions offer the commands", async () => {
  const world = new World();
  const ask = 'COMP_WORDS=(belay resto); COMP_CWORD=1; _belay belay resto belay; echo "$COMPREPLY"';
  const input = `${await world.ok(["completions", "bash"])}\n${ask}\n`;
  expect((await world.exec("bash", [], { input })).stdout).toBe("restore\n");
});
