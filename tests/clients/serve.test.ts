// The main job through `belay serve`: save, ask over MCP, approve.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

const repo = "api-service";

function everythingIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path));
}

function fingerprint(folder: string): string[] {
  const hash = (path: string) => createHash("sha1").update(readFileSync(path)).digest("hex");
  return everythingIn(folder).map((path) => `${path} ${statSync(path).isFile() ? hash(path) : ""}`);
}

test("saves are recorded unasked, and git's questions are answered from them", async () => {
  const world = await new World().serve();
  const project = world.project(repo, { "src/file.ts": "version 0\n", ".gitignore": "dist\n" });
  const gitBefore = fingerprint(project.at(".git"));
  await world.ok(["add", project.path]);
  const history = (await world.repos())[0]?.git_dir ?? "";

  const save = async (path: string, content: string) => {
    project.write({ [path]: content, "dist/bundle.js": content });
    // Stock git looks, since a question to Belay would itself take the save in.
    await expect.poll(() => world.git(history, "show", `HEAD:${path}`)).toBe(content);
  };
  for (let version = 1; version <= 10; version++) await save("src/file.ts", `version ${version}\n`);
  await save("src/auth/token.ts", "export const ttl = 30;\n");

  const assistant = await Assistant.connect(world, await world.client("helper"));
  const git = async (command: string) => (await assistant.ok("git_command", { repo, command })).text;
  expect(await git("diff HEAD~5")).toMatch(/\+export const ttl = 30;[\s\S]*-version 6\n\+version 10/);
  expect((await git("log --grep='auth' --oneline")).trim()).toMatch(/^\w+ .*src\/auth\/token\.ts$/);
  expect((await git("show HEAD~10:src/file.ts")).trim()).toBe("version 1");
  expect(await git("ls-files")).not.toContain("dist");

  world.git(history, "fsck", "--strict");
  expect(fingerprint(project.at(".git"))).toEqual(gitBefore);
  expect(readdirSync(project.path).sort()).toEqual([".git", ".gitignore", "dist", "src"]);
});

test("a write waits for approval, happens once, and does not happen when denied", async () => {
  const [world, project] = await World.watching(repo, {});
  const assistant = await Assistant.connect(world, await world.client("helper"));
  const write = await assistant.request("write_file", { repo, path: "notes.md", content: "approved\n" });
  for (let attempt = 0; attempt < 5; attempt++) {
    expect((await assistant.ok("write_file", write)).facts.status).toBe("pending");
  }
  expect(existsSync(project.at("notes.md"))).toBe(false);
  expect(await world.json(["pending"])).toMatchObject({
    pending: [{ ...write, client: "helper", tool: "write_file", summary: expect.stringContaining("notes.md") }],
  });
  expect(await world.ok(["pending", write.confirm_token])).toContain("+approved");

  await world.ok(["approve", write.confirm_token]);
  expect((await assistant.redeem("write_file", write)).facts.status).toBe("done");
  expect(project.read("notes.md")).toBe("approved\n");
  project.write({ "notes.md": "the person's\n" });
  expect((await assistant.ok("write_file", write)).facts.status).toBe("already_done");

  const second = await assistant.request("write_file", { repo, path: "notes.md", content: "denied\n" });
  await world.ok(["deny", second.confirm_token, "--reason", "not that file"]);
  expect(await assistant.call("write_file", second)).toMatchObject({
    isError: true,
    text: expect.stringContaining("not that file"),
    facts: { status: "denied" },
  });
  expect(project.read("notes.md")).toBe("the person's\n");
  expect(await world.ok(["audit"])).toMatch(/denied[\s\S]*done[\s\S]*approved[\s\S]*requested/);
});

test.each(["chat", "click"])("git_commit says what it will commit, then commits, in %s mode", async (mode) => {
  const [world, project] = await World.watching(repo, { "auth.ts": "1\n", "config.ts": "1\n" });
  project.write({ "auth.ts": "2\n", "config.ts": "2\n", "auth.test.ts": "new\n" });
  const assistant = await Assistant.connect(world, await world.client("voice", "--mode", mode));

  const { facts } = await assistant.ok("git_commit", { repo, message: "fix auth timeout" });
  expect(facts.summary).toBe("Commit 3 changed files in api-service with message 'fix auth timeout'.");
  const second = { repo, confirm_token: facts.confirm_token };
  if (mode === "click") {
    expect((await assistant.ok("git_commit", second)).facts.status).toBe("pending");
    await world.ok(["approve", String(facts.confirm_token)]);
  }
  expect(world.git(project.path, "log", "--format=%s")).toBe("Start\n");

  const { text } = await assistant.redeem("git_commit", second);
  expect(text).toContain(`Committed ${world.git(project.path, "log", "-1", "--format=%h").trim()} fix auth timeout`);
  expect(world.git(project.path, "show", "--format=%an", "--name-only")).toBe(
    "Test\n\nauth.test.ts\nauth.ts\nconfig.ts\n",
  );
  expect(world.git(project.path, "status", "--porcelain")).toBe("");
});

test("what changed while Belay was stopped or paused is picked up, and a pause outlasts a restart", async () => {
  const [world, project] = await World.watching(repo, { a: "first" });
  const recorded = () => world.ok(["git", repo, "show", "now:a"]);
  await world.stop("SIGKILL");
  project.write({ a: "while stopped" });
  await world.serve();
  expect(await recorded()).toBe("while stopped");

  await world.ok(["pause", repo]);
  project.write({ a: "while paused" });
  await world.restart();
  expect(await world.repos()).toMatchObject([{ name: repo, path: project.path, state: "paused", left_out: [] }]);
  expect(await recorded()).toBe("while stopped");
  await world.ok(["resume", repo]);
  expect(await recorded()).toBe("while paused");
});

test("ShadowGit's session routes work with a client's token, until it is revoked", async () => {
  const [world, project] = await World.watching(repo, {});
  const { token } = await world.client("shadowgit");
  const post = (route: string, body: object) =>
    fetch(new URL(`/api/session/${route}`, world.url), {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
  const start = { repoPath: project.path, aiTool: "Claude", description: "Tidy up" };
  const { success, sessionId } = await (await post("start", start)).json();
  expect(success).toBe(true);
  expect(await (await post("end", { sessionId })).json()).toMatchObject({ success: true });
  expect(await world.ok(["sessions", repo])).toContain("Tidy up");

  await world.ok(["client", "remove", "shadowgit"]);
  expect((await post("start", start)).status).toBe(401);
});

test.each(["SIGINT", "SIGTERM"] as const)("%s stops it cleanly", async (signal) => {
  const world = await new World().serve();
  expect(await world.stop(signal)).toBe(0);
  expect(await world.fails(["status"])).toContain("belay serve");
});

test("the home is closed to other users, and holds no token", async () => {
  const [world] = await World.watching(repo, { a: "" });
  const { token } = await world.client("helper");
  await world.stop();
  expect(statSync(world.store.path).mode & 0o077).toBe(0);
  const files = everythingIn(world.store.path).filter((path) => statSync(path).isFile());
  expect(files.filter((path) => readFileSync(path).includes(token))).toEqual([]);
});
