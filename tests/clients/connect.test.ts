import { chmodSync, existsSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { BELAY, World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

const CURSOR = ".cursor/mcp.json";
const CLINE = ".cline/data/settings/cline_mcp_settings.json";
const tokenIn = (text: string) => /belay_\w{20,}/.exec(text)?.[0] ?? "";

async function works(world: World, token: string): Promise<boolean> {
  const answer = await fetch(world.url, { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  return answer.status !== 401;
}

test.each([
  ["claude-code", ".claude.json", "mcpServers", { type: "http", alwaysLoad: true }],
  ["cursor", CURSOR, "mcpServers", {}],
  ["vscode", ".config/Code/User/mcp.json", "servers", { type: "http" }],
  ["gemini", ".gemini/settings.json", "mcpServers", { type: "http" }],
  ["zed", ".config/zed/settings.json", "context_servers", {}],
  ["opencode", ".config/opencode/opencode.json", "mcp", { type: "remote", oauth: false }],
  ["cline", CLINE, "mcpServers", { type: "streamableHttp", autoApprove: expect.arrayContaining(["recall"]) }],
  ["copilot", ".copilot/mcp-config.json", "mcpServers", { type: "http" }],
])("%s gets a private %s with a token that works until it is disconnected", async (name, file, section, extra) => {
  const world = await new World().serve();
  await world.ok(["connect", name]);
  const written = world.home.read(file);
  const token = tokenIn(written);
  const entry = { ...extra, url: world.url, headers: { Authorization: `Bearer ${token}` } };
  const rules = name === "zed" ? { agent: expect.anything() } : {};
  expect(JSON.parse(written)).toEqual({ [section]: { belay: entry }, ...rules });
  expect(statSync(world.home.at(file)).mode & 0o077).toBe(0);

  await world.ok(["connect", name]);
  expect([world.home.read(file), await works(world, token)]).toEqual([written, true]);
  await world.ok(["disconnect", name]);
  expect([existsSync(world.home.at(file)), await works(world, token)]).toEqual([false, false]);
  await world.ok(["disconnect", name]);
});

test("Claude Desktop's entry starts a bridge that reaches this Belay", async () => {
  const world = await new World().serve();
  await world.ok(["connect", "claude-desktop"]);
  const { command, args, env } = JSON.parse(world.home.read(".config/Claude/claude_desktop_config.json")).mcpServers
    .belay;
  expect({ command, args, env }).toMatchObject({
    command: BELAY,
    args: ["stdio"],
    env: { BELAY_HOME: world.store.path },
  });
  const assistant = await Assistant.connect(
    world,
    { name: "", url: world.url, token: env.BELAY_TOKEN },
    undefined,
    "the bridge",
  );
  await assistant.ok("list_repos");
  expect(await world.ok(["client", "list"])).toMatch(/claude-desktop.*last call/);
});

const JSONC =
  '// mine\n{\n\t"z": 1.50, /* kept */\n\t"mcpServers": {\n\t\t"other": { "url": "é" }, // note\n\t},\n\t"a": [],\n}\n';
const TOML = "# mine\nmodel = \"o\"  # note\n\n[mcp_servers.other]\ncommand = 'é'\n\n[tui]\nnotifications = true\n";

test.each([
  ["cursor", CURSOR, JSONC],
  ["cursor", CURSOR, `\ufeff${JSONC.replaceAll("\n", "\r\n")}`],
  ["codex", ".codex/config.toml", TOML],
  ["codex", ".codex/config.toml", TOML.trimEnd()],
  ["codex", ".codex/config.toml", `\ufeff${TOML.replaceAll("\n", "\r\n")}`],
  ["codex", ".codex/config.toml", 'mcp_servers = { other = { command = "x" } }\n'],
])("%s's file keeps its bytes, mode and link, and is backed up (%#)", async (name, file, original) => {
  const world = await new World().serve();
  world.home.write({ "dotfiles/real": original });
  chmodSync(world.home.at("dotfiles/real"), 0o640);
  mkdirSync(world.home.at(`${file}/..`));
  symlinkSync("../dotfiles/real", world.home.at(file));

  await world.ok(["connect", name]);
  const written = world.home.read("dotfiles/real");
  expect(await works(world, tokenIn(written))).toBe(true);
  expect(/(?<!\r)\n/.test(written)).toBe(!original.includes("\r\n"));
  expect([lstatSync(world.home.at(file)).isSymbolicLink(), statSync(world.home.at(file)).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
  await world.ok(["connect", name]);
  expect([world.home.read(file), world.home.read(`${file}.belay-backup`)]).toEqual([written, original]);
  await world.ok(["disconnect", name]);
  expect(world.home.read(file)).toBe(original);
});

test("Codex gets a table with its own name for headers, in the folder that CODEX_HOME names", async () => {
  const world = new World();
  world.env.CODEX_HOME = world.home.at("elsewhere");
  await (await world.serve()).ok(["connect", "codex"]);
  const written = world.home.read("elsewhere/config.toml");
  const headers = `http_headers = { Authorization = "Bearer ${tokenIn(written)}" }`;
  const [entry, rules] = written.split("\n[mcp_servers.belay.tools]\n");
  expect(entry).toBe(`[mcp_servers.belay]\nurl = "${world.url}"\n${headers}\nomit_tools_from = ["deferred"]\n`);
  expect(rules).toMatch(/^(\w+ = \{ approval_mode = "approve" \}\n)+$/);
});

test("an older entry keeps the person's own keys, and loses its other transport", async () => {
  const world = await new World().serve();
  world.home.write({ [CURSOR]: '{"mcpServers": {"belay": {"command": "old", "args": [], "timeout": 9}}}' });
  await world.ok(["connect", "cursor", "--tools", "history"]);
  expect(Object.keys(JSON.parse(world.home.read(CURSOR)).mcpServers.belay)).toEqual(["timeout", "url", "headers"]);
  expect(await world.json(["client", "list"])).toMatchObject({ clients: [{ name: "cursor", tools: "history" }] });
});

test.each([
  ["cursor", CURSOR, '{\n"a": 1\n"b": 2}', "line 2"],
  ["cursor", CURSOR, "[]", "not hold a JSON object"],
  ["cursor", CURSOR, '{"mcpServers": []}', '"mcpServers" is not an object'],
  ["cursor", CURSOR, '{"mcpServers": {}, "mcpServers": {}}', "twice"],
  ["cursor", ".cursor/hooks.json", '{\n\n"hooks": }', "line 3"],
  ["codex", ".codex/config.toml", "a = 1\nb =\n", "line 2"],
])("%s's %s is left alone when it cannot be edited: %j", async (name, file, content, cause) => {
  const world = await new World().serve();
  world.home.write({ [file]: content });
  const error = await world.fails(["connect", name, "--hooks"]);
  expect(error).toContain(world.home.at(file));
  expect(error).toContain(cause);
  expect([world.home.read(file), existsSync(world.home.at(CURSOR))]).toEqual([content, file === CURSOR]);
  expect(await world.json(["client", "list"])).toEqual({ clients: [] });
});

test.each([
  ["claude-code", ".claude/settings.json", "Stop", { hooks: [{ type: "command", command: "say done" }] }],
  ["codex", ".codex/hooks.json", "Stop", { hooks: [{ type: "command", command: "mine hook codex" }] }],
  ["gemini", ".gemini/settings.json", "AfterAgent", { hooks: [] }],
  ["cursor", ".cursor/hooks.json", "stop", { command: "say done" }],
])("%s's hooks go in once, beside the person's own, and come out again", async (name, file, event, theirs) => {
  const world = await new World().serve();
  const original = `${JSON.stringify({ version: 1, mcpServers: { other: {} }, hooks: { [event]: [theirs] } }, null, 2)}\n`;
  world.home.write({ [file]: original });
  await world.ok(["connect", name, "--hooks"]);
  const written = world.home.read(file);
  expect(JSON.parse(written).hooks[event]).toEqual([theirs, expect.anything()]);
  await world.ok(["connect", name, "--hooks"]);
  await world.ok(["connect", name]);
  expect(world.home.read(file)).toBe(written);
  expect(await world.ok(["connect"])).toMatch(new RegExp(`${name} +connected, with hooks`));
  await world.ok(["disconnect", name]);
  expect(world.home.read(file)).toBe(original);
});

test("--print edits nothing, and takes any name", async () => {
  const world = await new World().serve();
  expect(await world.fails(["connect", "my-agent"])).toContain("--print");
  const snippet = await world.ok(["connect", "my-agent", "--print"]);
  expect(JSON.parse(snippet).mcpServers.belay.url).toBe(world.url);
  expect(await works(world, tokenIn(snippet))).toBe(true);
  expect(await world.ok(["connect", "codex", "--print"])).toContain("[mcp_servers.belay]");
  expect(existsSync(world.home.at(".codex"))).toBe(false);
  await world.ok(["disconnect", "my-agent"]);
  expect(await works(world, tokenIn(snippet))).toBe(false);
});

test("doctor finds a changed port, a moved program and a revoked token, and repairs them when told to", async () => {
  const world = await new World().serve();
  const files = {
    cursor: CURSOR,
    codex: ".codex/hooks.json",
    zed: ".config/zed/settings.json",
    "claude-desktop": ".config/Claude/claude_desktop_config.json",
  };
  for (const name of Object.keys(files)) await world.ok(["connect", name, "--hooks"]);
  const sound = Object.values(files).map((file) => world.home.read(file));
  const spoil = (file: string, from: string, to: string) =>
    world.home.write({ [file]: world.home.read(file).replaceAll(from, to) });
  spoil(files.cursor, `:${world.port}/`, ":1/");
  spoil(files.codex, BELAY, "/old/belay");
  spoil(files["claude-desktop"], BELAY, "/old/belay");
  await world.ok(["client", "remove", "zed"]);

  const found = await world.run(["doctor"]);
  expect(found.code).toBe(1);
  for (const line of [/Cursor.*:1\/mcp/, /Codex.*\/old\/belay/, /Claude Desktop.*\/old\/belay/, /Zed.*revoked/]) {
    expect(found.stdout).toMatch(new RegExp(`broken +${line.source}.*--fix`));
  }
  expect((await world.ok(["doctor", "--fix"])).match(/^repaired/gm)).toHaveLength(4);
  const token = tokenIn(world.home.read(files.zed));
  expect(Object.values(files).map((file) => world.home.read(file).replace(token, tokenIn(sound[2] ?? "")))).toEqual(
    sound,
  );
  expect(await works(world, token)).toBe(true);
  await world.ok(["doctor"]);
});
