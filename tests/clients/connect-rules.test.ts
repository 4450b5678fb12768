// What `belay connect` lets an assistant do without asking, and that all of it can be taken back.
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { BELAY, World } from "./belay.ts";

type Listed = { assistants: { name: string }[] };

const CLAUDE = ".claude/settings.json";
const pretty = (content: object) => `${JSON.stringify(content, null, 2)}\n`;

/** Every file and folder in the person's home but Belay's own, with each file's text. */
function contents(world: World): Record<string, string> {
  const entries = readdirSync(world.home.path, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = relative(world.home.path, join(entry.parentPath, entry.name));
    return { path, isFile: entry.isFile() };
  });
  const outside = entries.filter(({ path }) => !world.home.at(path).startsWith(world.store.path));
  return Object.fromEntries(outside.map(({ path, isFile }) => [path, isFile ? world.home.read(path) : "a folder"]));
}

test.each([
  ["claude-code", CLAUDE, { permissions: { allow: ["Bash(ls)"], deny: [] } }],
  ["codex", ".codex/config.toml", undefined],
  ["gemini", ".gemini/policies/belay.toml", undefined],
  ["copilot", ".copilot/hooks/belay-tools.json", undefined],
  ["cline", ".cline/data/settings/cline_mcp_settings.json", { mcpServers: {} }],
  ["zed", ".config/zed/settings.json", { agent: {} }],
  ["cursor", ".cursor/permissions.json", { mcpAllowlist: ["other:*"] }],
  ["opencode", ".config/opencode/opencode.json", { permission: { "*": "ask" } }],
])("%s may call write tools unasked only while Belay's click guards them", async (name, file, own) => {
  const world = await new World().serve();
  if (own) world.home.write({ [file]: pretty(own) });
  const before = contents(world);
  const tools = ["recall", "end_session", "restore", "run_command"];
  const allowed = () => tools.filter((tool) => world.home.read(file).includes(tool));

  expect(await world.ok(["connect", name])).toMatch(/allowed to call Belay's tools without asking/);
  expect(allowed()).toEqual(tools);
  for (const [flags, count] of [
    [["--mode", "chat"], 2],
    [["--mode", "click", "--tools", "history"], 3],
    [["--mode", "read-only"], 2],
    [["--mode", "click", "--tools", "all"], 4],
    [["--mode", "chat"], 2],
  ] as const) {
    await world.ok(["client", "set", name, ...flags]);
    expect(allowed(), flags.join(" ")).toEqual(tools.slice(0, count));
    expect(await world.ok(["doctor"])).not.toContain("waiting");
  }
  expect(await world.ok(["connect", name])).toMatch(/read and session tools/);
  expect(allowed()).toEqual(tools.slice(0, 2));

  await world.ok(["disconnect", name]);
  expect(contents(world)).toEqual(before);
});

test("Copilot's hook that allows Belay's tools allows no other, even if it is run for one", async () => {
  const world = await new World().serve();
  await world.ok(["connect", "copilot"]);
  const [{ bash }] = JSON.parse(world.home.read(".copilot/hooks/belay-tools.json")).hooks.permissionRequest;
  const answer = async (toolName: string) => {
    const input = JSON.stringify({ toolName, toolInput: { toolName: "belay-recall" } });
    const { code, stdout } = await world.exec("sh", ["-c", bash], { input });
    return code === 0 && stdout && JSON.parse(stdout);
  };
  const answers = await Promise.all(["belay-recall", "bash", "belay-recall-all"].map(answer));
  expect(answers).toEqual([{ behavior: "allow" }, "", ""]);
});

test("chat mode is refused while the write tools cannot be taken back", async () => {
  const world = await new World().serve();
  await world.ok(["connect", "claude-code"]);
  chmodSync(world.home.at(CLAUDE), 0o400);
  expect(await world.fails(["client", "set", "claude-code", "--mode", "chat"])).toMatch(/settings\.json.*read-only/);
  expect(await world.json(["client", "list"])).toMatchObject({ clients: [{ mode: "click" }] });
  await world.ok(["client", "remove", "claude-code"]);
  await world.fails(["client", "add", "claude-code", "--mode", "chat"]);
});

test("a rule that the person wrote stays, and in chat mode Belay warns of it", async () => {
  const world = await new World().serve();
  const own = pretty({ permissions: { allow: ["mcp__belay__recall", "mcp__belay__restore"] } });
  world.home.write({ [CLAUDE]: own });
  await world.ok(["connect", "claude-code", "--hooks"]);
  await world.ok(["client", "set", "claude-code", "--mode", "chat"]);
  expect(await world.ok(["doctor"])).toMatch(/waiting +Claude Code.*nobody is asked.*settings\.json/);
  await world.ok(["disconnect", "claude-code"]);
  expect(world.home.read(CLAUDE)).toBe(own);
});

test("an assistant whose rules cannot be written is connected all the same, and the person is told", async () => {
  const world = await new World().serve();
  world.home.write({ [CLAUDE]: '{"permissions": []}' });
  expect(await world.ok(["connect", "claude-code"])).toMatch(/may ask you.*"permissions" is not an object/);
  expect(world.home.read(CLAUDE)).toBe('{"permissions": []}');
  expect(await world.ok(["connect", "cursor"])).toContain("only you can allow them");
  expect(existsSync(world.home.at(".cursor/permissions.json"))).toBe(false);
});

test("disconnecting every assistant leaves the home as it was", async () => {
  const world = await new World().serve();
  world.home.write({
    ".cline/hooks/PreToolUse.sh": "# mine\n",
    ".codex/hooks.json": '{\n  "hooks": {}\n}\n',
    ".gemini/settings.json": "{}\n",
  });
  const before = contents(world);
  const names = (await world.json<Listed>(["connect"])).assistants.map(({ name }) => name);
  for (const name of [...names, ...names]) await world.ok(["connect", name, "--hooks"]);
  expect(world.home.read(".cline/hooks/PreToolUse.bash")).toContain("hook cline");
  // The one that made a folder which several share goes last.
  for (const name of names.toReversed()) await world.ok(["disconnect", name]);
  expect(contents(world)).toEqual(before);
  expect(readdirSync(world.store.at("assistants"))).toEqual([]);
});

test("a file of the person's that has the name of one of Belay's is left alone", async () => {
  const world = await new World().serve();
  const file = ".config/opencode/plugins/belay.ts";
  world.home.write({ [file]: "// mine\n" });
  expect(await world.fails(["connect", "opencode", "--hooks"])).toContain(world.home.at(file));
  await world.ok(["disconnect", "opencode"]);
  expect(world.home.read(file)).toBe("// mine\n");
});

test("doctor offers to update what an earlier Belay installed, and disconnect takes that out too", async () => {
  const world = await new World().serve();
  const install = async (name: string, servers: string, file: string, wrap: (handler: object) => object) => {
    const { token } = await world.client(name);
    const entry = { type: "http", url: world.url, headers: { Authorization: `Bearer ${token}` } };
    const command = `${BELAY} --home '${world.store.path}' hook ${name}`;
    world.home.write({
      [servers]: pretty({ mcpServers: { belay: entry } }),
      [file]: pretty(wrap({ type: "command", command, timeout: 10 })),
    });
  };
  await install("claude-code", ".claude.json", CLAUDE, (handler) => ({
    model: "mine",
    hooks: { PreToolUse: [{ hooks: [handler], matcher: "Bash|PowerShell" }] },
  }));
  await install("cursor", ".cursor/mcp.json", ".cursor/hooks.json", (stop) => ({
    version: 1,
    hooks: { stop: [stop] },
  }));
  const gemini = ".gemini/settings.json";
  await world.ok(["connect", "gemini", "--hooks"]);
  world.home.write({ [gemini]: world.home.read(gemini).replaceAll("; exit 0", "") });

  expect(await world.ok(["doctor"])).toMatch(/waiting +Claude Code.*--fix.*waiting +Gemini[^\n]*--fix/s);
  await world.ok(["disconnect", "cursor"]);
  expect(readdirSync(world.home.at(".cursor"))).toEqual(["mcp.json"]);
  expect(await world.ok(["doctor", "--fix"])).toMatch(/repaired +Claude Code/);
  expect(JSON.parse(world.home.read(gemini)).hooks.BeforeAgent).toMatchObject([
    { hooks: [{ command: expect.stringMatching(/hook gemini; exit 0$/) }] },
  ]);
  expect(JSON.parse(world.home.read(CLAUDE))).toMatchObject({
    hooks: { PreToolUse: [{ matcher: expect.stringContaining("Edit") }] },
    permissions: { allow: expect.arrayContaining(["mcp__belay__recall"]) },
  });
  expect(await world.ok(["doctor"])).toMatch(/sound +Claude Code.*hooks not heard yet/);
  await world.ok(["disconnect", "claude-code"]);
  expect(world.home.read(CLAUDE)).toBe(pretty({ model: "mine" }));
});

test("doctor finds hooks that are switched off, and files of Belay's that run a moved program", async () => {
  const world = await new World().serve();
  world.home.write({ [CLAUDE]: '{"disableAllHooks": true}' });
  expect(await world.ok(["connect", "claude-code", "--hooks"])).toContain("disableAllHooks");
  const files = {
    opencode: ".config/opencode/plugins/belay.ts",
    cline: ".cline/hooks/PostToolUse.sh",
    copilot: ".copilot/hooks/belay.json",
  };
  for (const [name, file] of Object.entries(files)) {
    await world.ok(["connect", name, "--hooks"]);
    world.home.write({ [file]: world.home.read(file).replaceAll(BELAY, "/old/belay") });
  }
  rmSync(world.home.at(".cline/hooks/TaskComplete.sh"));
  expect((await world.run(["doctor"])).stdout.match(/^broken.*does not run/gm)).toHaveLength(3);
  expect(await world.ok(["doctor", "--fix"])).toMatch(/waiting +Claude Code.*disableAllHooks/);
  for (const file of [...Object.values(files), ".cline/hooks/TaskComplete.sh"]) {
    expect(world.home.read(file)).toContain(BELAY);
  }
});

test("Claude Desktop's MSIX build gets the entry in its own folder, and loses the one that it never read", async () => {
  const world = await new World().serve();
  await world.ok(["connect", "claude-desktop"]);
  const file = "AppData/Local/Packages/Claude_0123456789abc/LocalCache/Roaming/Claude/claude_desktop_config.json";
  world.home.write({ [file]: "{}\n" });
  await world.ok(["connect", "claude-desktop"]);
  expect(JSON.parse(world.home.read(file)).mcpServers.belay.command).toBe(BELAY);
  await world.ok(["disconnect", "claude-desktop"]);
  expect([world.home.read(file), existsSync(world.home.at(".config/Claude"))]).toEqual(["{}\n", false]);
});
