import { MADE_UP_KEY, type Product } from "../product.ts";

export const copilot: Product = {
  name: "copilot",
  program: `@github/copilot-linux-${process.arch}/copilot`,

  setUp: (_home, modelUrl) => ({
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_PROVIDER_API_KEY: MADE_UP_KEY,
    COPILOT_MODEL: "scripted",
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
  }),

  args: (prompt, { resume, asking }) => [
    ...(asking ? [] : ["--yolo"]),
    ...(resume ? ["--continue"] : []),
    "-p",
    prompt,
  ],

  edit: (agent, path, old_str, new_str) => agent.call("edit", { path, old_str, new_str }),
  write: (agent, path, file_text) => agent.call("create", { path, file_text }),
  run: (agent, command) => agent.call("bash", { command, description: "Run it" }),
  belay: (agent, tool, input) => agent.call(`belay-${tool}`, input),
  subagent: (agent, prompt, script) =>
    agent.delegate(prompt, script, () =>
      agent.call("task", {
        name: "side",
        description: "A side task",
        prompt,
        agent_type: "general-purpose",
        mode: "sync",
      }),
    ),
};
