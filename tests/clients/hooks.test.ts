// Plays each assistant: runs the commands that `belay connect --hooks` installed, with the input that its docs give.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { BELAY, World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

type Input = { hook_event_name: string; tool_name?: string; [field: string]: unknown };
type Group = { matcher?: string; command?: string; hooks?: { command: string }[] };
type Session = { client: string; goal: string; ended: string | null; commands: object[] };

const prompt = "Fix the login timeout";
const words = "Raised the limit to a minute.";
const command = "npm test";
const on = (hook_event_name: string, fields = {}): Input => ({ hook_event_name, ...fields });
const shell = (event: string, tool_name: string, fields = {}) =>
  on(event, { tool_name, tool_input: { command }, ...fields });

/** One turn, in which the tests fail, a file is edited, and the tests pass. */
type Script = { file: string; before: Input[]; after: (path: string) => Input[]; results: [string, number | null][] };
const SCRIPTS: Record<string, Script> = {
  "claude-code": {
    file: ".claude/settings.json",
    before: [
      on("UserPromptSubmit", { prompt }),
      shell("PreToolUse", "Bash"),
      shell("PostToolUseFailure", "Bash", { error: "Exit code 3\n1 failing" }),
    ],
    after: (file_path) => [
      on("PostToolUse", { tool_name: "Edit", tool_input: { file_path }, tool_response: {} }),
      shell("PreToolUse", "Bash"),
      shell("PostToolUse", "Bash", { tool_response: { stdout: "all good", stderr: "", interrupted: false } }),
      on("Stop", { last_assistant_message: words }),
      on("SessionEnd"),
    ],
    results: [
      ["failed", 3],
      ["passed", 0],
    ],
  },
  cursor: {
    file: ".cursor/hooks.json",
    before: [
      on("beforeSubmitPrompt", { prompt }),
      shell("postToolUseFailure", "Shell", { error_message: "refused", failure_type: "permission_denied" }),
      shell("postToolUseFailure", "Shell", { error_message: "1 failing", failure_type: "error" }),
    ],
    after: (file_path) => [
      on("afterFileEdit", { file_path }),
      shell("postToolUse", "Shell", { tool_output: JSON.stringify({ exitCode: 0, stdout: "all good" }) }),
      on("afterAgentResponse", { text: words }),
      on("stop", { status: "completed" }),
      on("sessionEnd"),
    ],
    results: [
      ["failed", null],
      ["passed", 0],
    ],
  },
  gemini: {
    file: ".gemini/settings.json",
    before: [
      on("BeforeAgent", { prompt }),
      shell("BeforeTool", "run_shell_command"),
      shell("AfterTool", "run_shell_command", { tool_response: { llmContent: "Output: 1 failing\nExit Code: 3" } }),
    ],
    after: () => [
      on("AfterTool", { tool_name: "replace", tool_input: { file_path: "src/login.ts" }, tool_response: {} }),
      shell("BeforeTool", "run_shell_command"),
      shell("AfterTool", "run_shell_command", { tool_response: { llmContent: "Output: all good" } }),
      on("AfterAgent", { prompt, prompt_response: words }),
      on("SessionEnd"),
    ],
    results: [
      ["failed", 3],
      ["passed", 0],
    ],
  },
  codex: {
    file: ".codex/hooks.json",
    before: [
      on("UserPromptSubmit", { prompt }),
      shell("PreToolUse", "Bash"),
      shell("PostToolUse", "Bash", { tool_response: "1 failing" }),
    ],
    after: () => [
      on("PostToolUse", {
        tool_name: "apply_patch",
        tool_input: { command: "*** Begin Patch\n*** Update File: src/login.ts\n@@\n-30\n+60\n*** End Patch\n" },
      }),
      shell("PreToolUse", "Bash"),
      shell("PostToolUse", "Bash", { tool_response: "all good" }),
      on("Stop", { last_assistant_message: words }),
      on("SessionEnd"),
    ],
    results: [
      ["unknown", null],
      ["unknown", null],
    ],
  },
};

const sessions = async (world: World) => (await world.json<{ sessions: Session[] }>(["sessions", "shop"])).sessions;

test.each(Object.entries(SCRIPTS))(
  "a turn of %s becomes a session that the next one is told of",
  async (name, script) => {
    const [world, project] = await World.watching("shop", { "src/login.ts": "30\n", "notes.md": "a\n" });
    await world.ok(["connect", name, "--hooks"]);
    const hooks: Record<string, Group[]> = JSON.parse(world.home.read(script.file)).hooks;
    const fire = async (event: Input, id = "one") => {
      const group = hooks[event.hook_event_name]?.find(({ matcher }) =>
        new RegExp(matcher ?? "").test(event.tool_name ?? ""),
      );
      const line = group?.command ?? group?.hooks?.[0]?.command;
      expect(line, `a hook for ${event.hook_event_name} ${event.tool_name}`).toBeDefined();
      const place =
        name === "cursor"
          ? { conversation_id: id, workspace_roots: [project.path], cursor_version: "2.4" }
          : { session_id: id, cwd: project.path };
      const run = await world.exec("sh", ["-c", line ?? ""], {
        input: JSON.stringify({ ...place, ...event }),
        env: { BELAY_HOME: "" },
      });
      expect(run).toMatchObject({ code: 0, stderr: "", stdout: expect.not.stringMatching(/permission|decision/i) });
      return run.stdout;
    };

    for (const event of script.before) await fire(event);
    project.write({ "src/login.ts": "60\n", "notes.md": "the person's\n" });
    for (const event of script.after(project.at("src/login.ts"))) await fire(event);

    await expect
      .poll(() => sessions(world))
      .toMatchObject([
        {
          client: name,
          goal: prompt,
          ended: expect.any(String),
          commands: script.results.map(([result, exit_code], index) => ({
            command,
            result,
            exit_code,
            output: expect.stringContaining(index ? "all good" : "1 failing"),
          })),
        },
      ]);
    expect(await world.ok(["git", "shop", "log"])).toContain(words);
    expect(await world.fails(["undo", "shop"])).toMatch(
      /src\/login\.ts.*\n.*perhaps not by the assistant.*\n.*notes\.md/,
    );

    const reply = JSON.parse(await fire(on(name === "cursor" ? "sessionStart" : "SessionStart"), "two"));
    const briefing = name === "cursor" ? reply.additional_context : reply.hookSpecificOutput.additionalContext;
    expect(briefing).toContain(prompt);
    expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(1200);
  },
);

test("an event that Cursor also sends to Claude Code's hook counts once, and start_session joins it", async () => {
  const [world, project] = await World.watching("shop", {});
  const event = {
    conversation_id: "one",
    workspace_roots: [project.path],
    cursor_version: "2.4",
    prompt: `${prompt} password=hunter2hunter2`,
  };
  const input = `\ufeff${JSON.stringify(on("beforeSubmitPrompt", event))}\r\n`;
  await Promise.all(["cursor", "claude-code"].map((name) => world.ok(["hook", name], { input })));
  const assistant = await Assistant.connect(world, await world.client("cursor"));
  await assistant.ok("start_session", { repo: "shop", description: prompt });
  expect(await sessions(world)).toMatchObject([{ client: "cursor", goal: expect.not.stringContaining("hunter2") }]);
});

test("at its start an assistant is told when nothing is recorded, with Belay running or not", async () => {
  const world = await new World().serve();
  const input = JSON.stringify(on("SessionStart", { session_id: "one", cwd: world.home.path }));
  expect(await world.ok(["hook", "codex"], { input })).toMatch(/not record/);
  await world.stop();
  expect(await world.ok(["hook", "codex"], { input })).toMatch(/not running.*not record/);
});

test("a hook exits 0 and prints nothing on any other input, even one that never ends", async () => {
  const [world, project] = await World.watching("shop", {});
  const place = { session_id: "one", cwd: project.path };
  const inputs = [
    ...["", "{", "null", "[]", "[".repeat(100_000), Buffer.from([0xff, 0xfe, 0, 0xd8])],
    ...[{}, on("Unheard", place), on("UserPromptSubmit", { ...place, prompt: 7 }), on("SessionStart", { cwd: 7 })].map(
      (event) => JSON.stringify(event),
    ),
  ];
  for (const input of inputs) expect(await world.ok(["hook", "claude-code"], { input })).toBe("");
  for (const args of [["hook"], ["hook", "nobody"], ["hook", "codex", "--new"], ["--home", "x", "hook", "a", "b"]]) {
    expect(await world.ok(args)).toBe("");
  }
  expect(await once(spawn(BELAY, ["hook", "codex"], { env: world.env }), "exit")).toEqual([0, null]);
  expect(await sessions(world)).toEqual([]);
});
