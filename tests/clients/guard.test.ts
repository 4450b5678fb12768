// The guard, through `belay hook` as Claude Code runs it. No command here is ever run: each is only announced.
import { spawn } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { BELAY, type Folder, World } from "./belay.ts";

type Request = { confirm_token: string; tool: string; summary: string; can_undo: boolean; grantable: object | null };
type Tool = { tool_name: string; tool_input: object };

const bash = (command: string): Tool => ({ tool_name: "Bash", tool_input: { command } });
const CONNECT = ["connect", "claude-code", "--hooks"];

class Guarded {
  private constructor(
    readonly world: World,
    readonly project: Folder,
  ) {}

  static async at(level: string, config = ""): Promise<Guarded> {
    const files = { "a.txt": "one\ntwo\n", ".gitignore": ".env\ndist\n*.db\n" };
    const [world, project] = await World.watching("shop", files, config);
    world.home.write({ "Documents/thesis.md": "Chapter one.\n", "Documents/taxes/2025.txt": "Paid.\n" });
    await world.ok([...CONNECT, "--guard", level]);
    return new Guarded(world, project);
  }

  input(hook_event_name: string, more: object): string {
    return JSON.stringify({ session_id: "one", cwd: this.project.path, hook_event_name, ...more });
  }

  hook(event: string, more: object, env: Record<string, string> = {}): Promise<string> {
    return this.world.ok(["hook", "claude-code"], { input: this.input(event, more), env });
  }

  async pending(): Promise<Request[]> {
    return (await this.world.json<{ pending: Request[] }>(["pending"])).pending;
  }

  async asked(): Promise<Request> {
    await expect.poll(() => this.pending(), { timeout: 20_000 }).toHaveLength(1);
    return (await this.pending())[0] as Request;
  }

  /** Denies the request that this tool leads to, and gives it. */
  async denied(tool: Tool, env: Record<string, string> = {}): Promise<Request> {
    const reply = this.hook("PreToolUse", tool, env);
    const request = await this.asked();
    await this.world.ok(["deny", request.confirm_token, "--reason", "I need those"]);
    expect(JSON.parse(await reply).hookSpecificOutput).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("I need those"),
    });
    return request;
  }
}

test("what can come back goes unasked, and a loss waits for the person", async () => {
  const it = await Guarded.at("loss", "max_spare_mb = 1\n");
  it.project.write({ ".env": "KEY=1\n", "dist/app.js": "built\n", "new.txt": "Just saved.\n" });
  for (const command of ["git clean -fdx", "rm -rf .git", "git reset --hard", "rm -rf ../shop", "npm test > a.txt"]) {
    expect(await it.hook("PreToolUse", bash(command)), command).toBe("");
  }

  const outside = await it.denied(bash('rm -rf "$PAPERS"'), { PAPERS: it.world.home.at("Documents") });
  expect(outside).toMatchObject({ tool: "own_command", can_undo: false, grantable: null });
  expect(outside.summary).toContain("Deletes 2 files (19 bytes) in ~/Documents. Belay cannot bring them back");

  // Past a few paths, the guard looks at the whole project at once.
  it.project.write(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`a${n}.db`, "Small.\n"])));
  it.project.write({ "big.db": Buffer.alloc(2_000_000, 1) });
  const inside = await it.denied(bash("git clean -fdx"));
  expect(inside.summary).toContain("Deletes ~/code/shop/big.db (2.0 MB). Belay cannot bring it back.");
  expect(await it.hook("PreToolUse", bash("rm a*.db"))).toBe("");
  expect((await it.denied(bash("rm *.db"))).summary).toContain("Deletes ~/code/shop/big.db");

  const command = "Remove-Item -Recurse ~\\Documents\\taxes";
  expect((await it.denied({ tool_name: "PowerShell", tool_input: { command } })).summary).toContain("2025.txt");
  const write = { file_path: it.world.home.at("Documents/thesis.md"), content: "" };
  expect(await it.denied({ tool_name: "Write", tool_input: write })).toMatchObject({ tool: "own_edit" });
});

test("an assistant is asked about before it takes Belay's protection away", async () => {
  const it = await Guarded.at("loss");
  for (const command of ["belay approve 1", "belay client set claude-code --guard off", "rm ~/.claude/settings.json"]) {
    await it.denied(bash(command));
  }
  const edit = { file_path: it.world.store.at("config.toml"), old_string: "0", new_string: "1" };
  expect((await it.denied({ tool_name: "Edit", tool_input: edit })).summary).toContain("which Belay needs");
});

test.for(["loss", "off"])("with the guard %s, a mistake outside the project is rescued", async (level) => {
  const it = await Guarded.at(level);
  const tool = { ...bash("rm -r ~/Documents"), tool_use_id: "1" };
  await it.hook("UserPromptSubmit", { prompt: "Tidy up" });
  const reply = it.hook("PreToolUse", tool);
  if (level === "loss") {
    const { confirm_token } = await it.asked();
    it.project.write({ "mine.txt": "Saved while I was asked.\n" });
    await it.world.ok(["approve", confirm_token]);
  }
  expect(await reply).toBe("");
  rmSync(it.world.home.at("Documents"), { recursive: true });
  it.project.write({ "its.txt": "By the command.\n" });
  await it.hook("PostToolUse", { ...tool, tool_response: { stdout: "" } });
  await it.hook("Stop", {});

  const { sessions } = await it.world.json<{ sessions: { turns: { files: unknown }[] }[] }>(["sessions", "shop"]);
  const files = JSON.stringify(sessions[0]?.turns[0]?.files);
  expect([files.includes("its.txt"), files.includes("mine.txt")]).toEqual([true, false]);
  await it.world.ok(["rescue", "shop", "--all", "--yes"]);
  expect(it.world.home.read("Documents/taxes/2025.txt")).toBe("Paid.\n");
});

test("unanswered, a loss is denied and a question is left to the assistant", async () => {
  const it = await Guarded.at("all", "[projects]\nconfirmation_ttl_seconds = 1\n");
  const replies = [it.hook("PreToolUse", bash("rm -r ~/Documents")), it.hook("PermissionRequest", bash("npm test"))];
  expect(await Promise.all(replies)).toEqual([expect.stringMatching(/"deny".*did not answer/), ""]);
});

test("with Belay stopped nothing is blocked, and the briefing says so", async () => {
  const it = await Guarded.at("loss");
  const waiting = it.hook("PreToolUse", bash("rm -r ~/Documents"));
  await it.asked();
  await it.world.stop();
  expect(await waiting).toContain('"deny"');
  expect(await it.hook("PreToolUse", bash("rm -r ~/Documents"))).toBe("");
  expect(await it.hook("SessionStart", {})).toContain("guard blocks nothing");
});

test("with `all`, the assistant's own questions come to the queue, and leave it once answered there", async () => {
  const it = await Guarded.at("all");
  const edit = { tool_name: "Edit", tool_input: { file_path: "a.txt", old_string: "two", new_string: "three" } };
  const reply = it.hook("PermissionRequest", edit);
  const request = await it.asked();
  expect(request).toMatchObject({ tool: "own_edit", can_undo: true, grantable: { kind: "edits" } });
  expect(await it.world.ok(["pending", request.confirm_token])).toContain(" one\n-two\n+three");
  await it.world.ok(["approve", request.confirm_token]);
  expect(JSON.parse(await reply).hookSpecificOutput.decision).toEqual({ behavior: "allow" });

  const overtaken = it.hook("PermissionRequest", bash("npm test"));
  await it.asked();
  await it.hook("PostToolUse", { ...bash("npm test"), tool_response: { stdout: "" } });
  expect([await overtaken, await it.pending()]).toEqual(["", []]);

  const ended = spawn(BELAY, ["hook", "claude-code"], { env: it.world.env });
  ended.stdin.end(it.input("PermissionRequest", bash("npm start")));
  await it.asked().finally(() => ended.kill("SIGKILL"));
  await expect.poll(() => it.pending(), { timeout: 20_000 }).toEqual([]);
});

test("an assistant's own edit of a secret or a hidden file is shown without its content", async () => {
  const it = await Guarded.at("all", 'exclude = ["private"]\n');
  const content = "before\nhush-hush\n";
  it.project.write({ ".env": content, "private/notes.md": content, ".git/info/note": content });
  it.world.home.write({ ".ssh/id_rsa": content });
  symlinkSync(".env", it.project.at("settings.txt"));
  for (const file_path of [".env", "private/notes.md", ".git/info/note", "settings.txt", "../../.ssh/id_rsa"]) {
    const tool_input = { file_path, old_string: "before", new_string: "hush too" };
    const reply = it.hook("PermissionRequest", { tool_name: "Edit", tool_input });
    const { confirm_token } = await it.asked();
    const shown = await it.world.ok(["pending", confirm_token]);
    expect([shown.includes("none of its content"), shown.includes("hush")], file_path).toEqual([true, false]);
    await it.world.ok(["deny", confirm_token]);
    await reply;
  }
});

test("one approval of a loss answers the assistant's own question about it too", async () => {
  const it = await Guarded.at("all");
  const reply = it.hook("PreToolUse", bash("rm -r ~/Documents"));
  await it.world.ok(["approve", (await it.asked()).confirm_token]);
  expect(await reply).toBe("");
  expect(await it.hook("PermissionRequest", bash("rm -r ~/Documents"))).toContain('"allow"');
});

test("the hooks follow the level, and connecting again keeps it", async () => {
  const { world } = await Guarded.at("off");
  const settings = () => world.home.read(".claude/settings.json");
  const unguarded = settings();
  expect(await world.json(["client", "set", "claude-code", "--guard", "all"])).toMatchObject({ guard: "all" });
  await world.ok(CONNECT);
  const { PreToolUse, PermissionRequest } = JSON.parse(settings()).hooks;
  expect([PreToolUse, PermissionRequest]).toMatchObject([[{ hooks: [{ timeout: 660 }] }], [{ hooks: [{}] }]]);
  await world.ok(["client", "set", "claude-code", "--guard", "off"]);
  expect(JSON.parse(settings())).toEqual(JSON.parse(unguarded));

  expect(await world.fails(["connect", "zed", "--hooks", "--guard", "loss"])).toContain("no hooks that can stop");
  expect(await world.fails(["connect", "codex", "--guard", "loss"])).toContain("--hooks --guard loss");
});
