import type { Agent } from "../agent.ts";
import { MADE_UP_KEY, type Product } from "../product.ts";

/** Codex's model has one tool, which runs JavaScript that calls the others. */
const exec = (agent: Agent, tool: string, input: object | string) =>
  agent.call("exec", `text(await tools.${tool}(${JSON.stringify(input)}));`);
const patch = (agent: Agent, body: string) => exec(agent, "apply_patch", `*** Begin Patch\n${body}\n*** End Patch\n`);

export const codex: Product = {
  name: "codex",
  program: "@openai/codex/bin/codex.js",

  setUp(home, modelUrl) {
    home.write({
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
plugins = false
daemon_auto_start = false

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`,
    });
    return { SCRIPTED_KEY: MADE_UP_KEY };
  },

  args: (prompt, { resume, worktree, asking, onlyTrustedHooks }) => [
    "exec",
    ...(asking ? [] : ["--dangerously-bypass-approvals-and-sandbox"]),
    ...(onlyTrustedHooks ? [] : ["--dangerously-bypass-hook-trust"]),
    ...(worktree ? ["--worktree"] : []),
    ...(resume ? ["resume", "--last"] : []),
    prompt,
  ],

  edit: (agent, path, from, to) => patch(agent, `*** Update File: ${path}\n@@\n-${from}\n+${to}`),
  write: (agent, path, content) => patch(agent, `*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}`),
  run: (agent, cmd) => exec(agent, "exec_command", { cmd }),
  belay: (agent, tool, input) => exec(agent, `mcp__belay__${tool}`, input),

  async subagent(agent, message, script) {
    await agent.delegate(message, script, () =>
      agent.call("spawn_agent", { task_name: "side", message }, "collaboration"),
    );
    await agent.call("wait_agent", {}, "collaboration");
  },
};
