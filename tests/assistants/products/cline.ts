import { MADE_UP_KEY, type Product } from "../product.ts";

export const cline: Product = {
  name: "cline",
  program: `@cline/cli-linux-${process.arch}/bin/cline`,

  setUp(home, modelUrl) {
    const provider = "openai-compatible";
    const settings = { provider, apiKey: MADE_UP_KEY, model: "scripted", baseUrl: `${modelUrl}/v1` };
    const providers = { [provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" } };
    // What `cline auth` writes.
    home.write({
      ".cline/data/settings/providers.json": JSON.stringify({ version: 1, lastUsedProvider: provider, providers }),
    });
    return { CLINE_TELEMETRY_DISABLED: "1", CLINE_NO_AUTO_UPDATE: "1", CLINE_SESSION_BACKEND_MODE: "local" };
  },

  args: (prompt, { asking }) => ["--act", "--auto-approve", String(!asking), prompt],
  cannotResume: true,

  edit: (agent, path, old_text, new_text) => agent.call("editor", { path, old_text, new_text }),
  write: (agent, path, new_text) => agent.call("editor", { path, new_text }),
  run: (agent, command) => agent.call("run_commands", { commands: [command] }),
  belay: (agent, tool, input) => agent.call(`belay__${tool}`, input),
  subagent: (agent, task, script) =>
    agent.delegate(task, script, () => agent.call("spawn_agent", { systemPrompt: "You help.", task })),
};
