// For each assistant, hooks that only write down what they are sent: one JSON line for each event.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import type { Folder } from "../../clients/belay.ts";

const here = (file: string) => join(import.meta.dirname, file);
const command = (event: string) => `node --no-warnings '${here("hook.ts")}' ${event}`;
const each = (events: string, hooks: (event: string) => object) =>
  Object.fromEntries(events.split(" ").map((event) => [event, [hooks(event)]]));
const groups = (events: string) => each(events, (event) => ({ hooks: [{ type: "command", command: command(event) }] }));

const CLAUDE_EVENTS = "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart SubagentStop Stop SessionEnd";

export const LISTENERS: Record<string, (home: Folder) => void> = {
  "claude-code": (home) =>
    home.write({ ".claude/settings.json": JSON.stringify({ hooks: groups(`${CLAUDE_EVENTS} PostToolUseFailure`) }) }),

  codex: (home) => home.write({ ".codex/hooks.json": JSON.stringify({ hooks: groups(CLAUDE_EVENTS) }) }),

  gemini(home) {
    const file = ".gemini/settings.json";
    const hooks = groups("SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd");
    home.write({ [file]: JSON.stringify({ ...JSON.parse(home.read(file)), hooks }) });
  },

  opencode: (home) =>
    home.write({ ".config/opencode/plugins/capture.js": `export * from ${JSON.stringify(here("plugin.ts"))};` }),

  copilot(home) {
    const hooks = each(
      "sessionStart userPromptSubmitted preToolUse postToolUse postToolUseFailure subagentStart subagentStop agentStop sessionEnd",
      (event) => ({ type: "command", bash: command(event) }),
    );
    home.write({ ".copilot/hooks/capture.json": JSON.stringify({ version: 1, hooks }) });
  },

  cline(home) {
    const events =
      "TaskStart TaskResume UserPromptSubmit PreToolUse PostToolUse TaskComplete TaskError SessionShutdown";
    for (const event of events.split(" ")) {
      const file = `.cline/hooks/${event}`;
      chmodSync(home.write({ [file]: `#!/bin/sh\nexec ${command(event)}\n` }).at(file), 0o755);
    }
  },
};
