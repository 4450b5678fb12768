// Plays each assistant: runs the commands that `belay connect --hooks` installed, with the input that the real one sent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMAND, type Folders, inputOf, PROMPT, type Sent, type Step, sentBy, WORDS } from "../assistants/sent.ts";
import { BELAY, World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

type Group = { matcher?: string; command?: string; hooks?: { command: string }[] };
type Session = { client: string; goal: string; ended: string | null; commands: object[] };

/** Cursor cannot run without its makers' servers, so its input follows its docs. */
function sentByCursor({ project }: Folders): Sent[] {
  const place = { conversation_id: "one", workspace_roots: [project], cursor_version: "2.4" };
  const on = (step: Step, event: string, fields = {}) => ({
    step,
    event,
    input: { ...place, hook_event_name: event, ...fields },
  });
  const shell = { tool_name: "Shell", tool_input: { command: COMMAND } };
  const failure = (error_message: string, failure_type: string) =>
    on("failing command", "postToolUseFailure", { ...shell, error_message, failure_type });
  return [
    on("start", "sessionStart"),
    on("start", "beforeSubmitPrompt", { prompt: PROMPT }),
    failure("refused", "permission_denied"),
    failure("1 failing", "error"),
    on("edit", "afterFileEdit", { file_path: `${project}/src/login.ts` }),
    on("passing command", "postToolUse", { ...shell, tool_output: '{"exitCode": 0, "stdout": "all good"}' }),
    on("end", "afterAgentResponse", { text: WORDS }),
    on("end", "stop", { status: "completed" }),
    on("end", "sessionEnd"),
  ];
}

const failed = (exit_code: number | null) => ({ result: "failed", exit_code });
const passed = { result: "passed", exit_code: 0 };
const unknown = { result: "unknown", exit_code: null };
const ASSISTANTS = [
  { name: "claude-code", file: ".claude/settings.json", results: [failed(3), passed] },
  { name: "cursor", file: ".cursor/hooks.json", results: [failed(null), passed] },
  { name: "gemini", file: ".gemini/settings.json", results: [failed(3), passed] },
  // Its exit codes are only in its transcript, and here there is none. The failure shows in the output.
  { name: "codex", file: ".codex/hooks.json", results: [failed(null), unknown] },
];

const sessions = async (world: World) => (await world.json<{ sessions: Session[] }>(["sessions", "shop"])).sessions;

test.for(ASSISTANTS)(
  "a turn of $name becomes a session that the next one is told of",
  async ({ name, file, results }) => {
    const [world, project] = await World.watching("shop", { "src/login.ts": "30\n", "notes.md": "a\n" });
    await world.ok(["connect", name, "--hooks"]);
    const hooks: Record<string, Group[]> = JSON.parse(world.home.read(file)).hooks;
    const folders = { project: project.path, home: world.home.path };
    const sent = name === "cursor" ? sentByCursor(folders) : sentBy(name, folders);
    const during = (...steps: Step[]) => sent.filter(({ step }) => steps.includes(step));
    /** Gives what the hooks printed. */
    const fire = async (events: Sent[], session_id = "one") => {
      const replies: string[] = [];
      for (const { event, input } of events) {
        const group = hooks[event]?.find(({ matcher }) =>
          new RegExp(matcher ?? "").test(String(input.tool_name ?? "")),
        );
        const line = group?.command ?? group?.hooks?.[0]?.command;
        if (!line) continue;
        const run = await world.exec("sh", ["-c", line], {
          input: JSON.stringify({ ...input, [name === "cursor" ? "conversation_id" : "session_id"]: session_id }),
          env: { BELAY_HOME: "" },
        });
        expect(run).toMatchObject({ code: 0, stderr: "", stdout: expect.not.stringMatching(/permission|decision/i) });
        replies.push(run.stdout);
      }
      return replies.filter(Boolean);
    };

    await fire([...during("start", "failing command"), ...during("edit").slice(0, -1)]);
    project.write({ "src/login.ts": "60\n", "notes.md": "the person's\n" });
    await fire([...during("edit").slice(-1), ...during("passing command", "end")]);

    await expect
      .poll(() => sessions(world))
      .toMatchObject([
        {
          client: name,
          goal: PROMPT,
          ended: expect.any(String),
          commands: results.map((result, index) => ({
            command: COMMAND,
            ...result,
            output: expect.stringContaining(index ? "all good" : "1 failing"),
          })),
        },
      ]);
    expect(await world.ok(["git", "shop", "log"])).toContain(WORDS);
    const preview = await world.fails(["undo", "shop"]);
    expect([preview.includes("src/login.ts"), preview.includes("notes.md")], preview).toEqual([true, false]);

    const reply = JSON.parse((await fire(during("start"), "two"))[0] ?? "");
    const briefing = name === "cursor" ? reply.additional_context : reply.hookSpecificOutput.additionalContext;
    expect(briefing).toContain(PROMPT);
    expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(1200);
  },
);

test("an event that Cursor also sends to Claude Code's hook counts once, and start_session joins it", async () => {
  const [world, project] = await World.watching("shop", {});
  const sent = sentByCursor({ project: project.path, home: world.home.path });
  const event = {
    ...sent.find(({ event }) => event === "beforeSubmitPrompt")?.input,
    prompt: `${PROMPT} password=hunter2hunter2`,
  };
  const input = `\ufeff${JSON.stringify(event)}\r\n`;
  await Promise.all(["cursor", "claude-code"].map((name) => world.ok(["hook", name], { input })));
  const assistant = await Assistant.connect(world, await world.client("cursor"));
  await assistant.ok("start_session", { repo: "shop", description: PROMPT });
  expect(await sessions(world)).toMatchObject([{ client: "cursor", goal: expect.not.stringContaining("hunter2") }]);
});

test("Cursor takes no hint with a prompt, and gets it after its next tool", async () => {
  const [world, project] = await World.watching("shop", { "notes.md": "one\n" });
  const place = { conversation_id: "one", workspace_roots: [project.path], cursor_version: "2.4" };
  const send = (hook_event_name: string, fields = {}) =>
    world.ok(["hook", "cursor"], { input: JSON.stringify({ ...place, hook_event_name, ...fields }) });
  const reads = () => send("postToolUse", { tool_name: "Read", tool_input: { file_path: project.at("notes.md") } });
  await send("beforeSubmitPrompt", { prompt: "Look around" });
  await reads();
  await send("stop");
  project.write({ "notes.md": "two\n" });

  expect(JSON.parse(await send("beforeSubmitPrompt", { prompt: "Go on" }))).toEqual({ continue: true });
  expect(JSON.parse(await reads())).toEqual({
    additional_context: expect.stringContaining("the person changed notes.md"),
  });
  expect(await reads()).toBe("");
});

test("at its start an assistant is told when nothing is recorded, with Belay running or not", async () => {
  const world = await new World().serve();
  const home = world.home.path;
  const input = JSON.stringify(inputOf("codex", "start", "SessionStart", { project: home, home }));
  expect(await world.ok(["hook", "codex"], { input })).toMatch(/not record/);
  await world.stop();
  expect(await world.ok(["hook", "codex"], { input })).toMatch(/not running.*not record/);
});

test("a hook exits 0 and prints nothing on any other input, even one that never ends", async () => {
  const [world, project] = await World.watching("shop", {});
  const spoiled = (event: string, fields: object) => ({
    ...inputOf("claude-code", "start", event, { project: project.path, home: world.home.path }),
    ...fields,
  });
  const inputs = [
    ...["", "{", "null", "[]", "[".repeat(100_000), Buffer.from([0xff, 0xfe, 0, 0xd8])],
    ...[
      {},
      spoiled("SessionStart", { hook_event_name: "Unheard" }),
      spoiled("UserPromptSubmit", { prompt: 7 }),
      spoiled("SessionStart", { cwd: 7 }),
    ].map((event) => JSON.stringify(event)),
  ];
  for (const input of inputs) expect(await world.ok(["hook", "claude-code"], { input })).toBe("");
  for (const args of [["hook"], ["hook", "nobody"], ["hook", "codex", "--new"], ["--home", "x", "hook", "a", "b"]]) {
    expect(await world.ok(args)).toBe("");
  }
  expect(await once(spawn(BELAY, ["hook", "codex"], { env: world.env }), "exit")).toEqual([0, null]);
  expect(await sessions(world)).toEqual([]);
});

test("a hook's failures are logged without the person's words, also while Belay is stopped", async () => {
  const [world, project] = await World.watching("shop", {});
  const sent = inputOf("claude-code", "start", "UserPromptSubmit", { project: project.path, home: world.home.path });
  const input = JSON.stringify(sent);
  const log = () => readdirSync(world.store.at("logs")).map((name) => world.store.read(`logs/${name}`));
  await world.ok(["hook", "claude-code"], { input });
  expect(log().join()).not.toContain("hook");

  await world.ok(["hook", "claude-code"], { input: input.slice(0, -2) });
  await world.ok(["hook", "claude-code"], { input: JSON.stringify({ ...sent, prompt: [PROMPT] }) });
  await world.ok(["hook", "zed"], { input });
  await world.stop();
  await world.ok(["hook", "claude-code"], { input });
  expect(
    log()
      .join()
      .match(/(?<=the hook of ).*/g),
  ).toEqual([
    expect.stringMatching(/^claude-code failed: its input of \d+ bytes is not JSON/),
    "claude-code failed: its input has no usable `prompt`",
    "zed failed: Belay has no hooks for an assistant of that name",
    "claude-code failed: Belay is not running",
  ]);
  expect(log().join()).not.toContain("login");
});

test("`connect` and `doctor` say when an assistant's hooks were last heard, after a restart too", async () => {
  const world = await new World().serve();
  const home = world.home.path;
  await world.ok(["connect", "claude-code", "--hooks"]);
  const sent = inputOf("claude-code", "start", "SessionStart", { project: home, home });
  const fromVscode = { ...sent, timestamp: "2026-02-09T10:30:00.000Z", transcript_path: `${home}/transcripts/a.jsonl` };
  await world.ok(["hook", "claude-code"], { input: JSON.stringify(fromVscode) });
  expect(await world.ok(["connect"])).toMatch(/^claude-code.*not heard yet.*^vscode[^\n]*last heard/ms);

  await world.ok(["hook", "claude-code"], { input: JSON.stringify(sent) });
  await world.restart();
  expect(await world.ok(["connect"])).toMatch(/^claude-code.*hooks last heard \d{4}-/m);
  expect(await world.ok(["doctor"])).toMatch(/^sound +Claude Code.*hooks last heard \d{4}-/m);
});
