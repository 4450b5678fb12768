import { MADE_UP_KEY, type Product } from "../product.ts";

const SETTINGS = ".config/opencode/opencode.json";

export const opencode: Product = {
  name: "opencode",
  program: `opencode-linux-${process.arch}/bin/opencode`,

  setUp(home, modelUrl) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${modelUrl}/v1`, apiKey: MADE_UP_KEY },
      models: { model: {} },
    };
    const settings = { $schema: "https://opencode.ai/config.json", model: "scripted/model", provider: { scripted } };
    home.write({ [SETTINGS]: JSON.stringify(settings, null, 2) });
    return {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // Before it loads a plugin it installs its plugin library, and would retry that for a minute.
      npm_config_offline: "true",
    };
  },

  turnQuestionsOn(home) {
    const asking = { permission: { "*": "ask" }, experimental: { continue_loop_on_deny: true } };
    home.write({ [SETTINGS]: JSON.stringify({ ...JSON.parse(home.read(SETTINGS)), ...asking }, null, 2) });
  },

  args: (prompt, { resume }) => ["run", ...(resume ? ["--continue"] : []), ...prompt.split(" ")],

  async edit(agent, filePath, oldString, newString) {
    await agent.call("read", { filePath });
    return agent.call("edit", { filePath, oldString, newString });
  },
  write: (agent, filePath, content) => agent.call("write", { filePath, content }),
  run: (agent, command) => agent.call("bash", { command, description: "Run it" }),
  belay: (agent, tool, input) => agent.call(`belay_${tool}`, input),
  subagent: (agent, prompt, script) =>
    agent.delegate(prompt, script, () =>
      agent.call("task", { description: "A side task", prompt, subagent_type: "general" }),
    ),
};
