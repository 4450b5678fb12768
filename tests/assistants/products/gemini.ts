import { MADE_UP_KEY, type Product } from "../product.ts";

export const gemini: Product = {
  name: "gemini",
  program: "@google/gemini-cli/bundle/gemini.js",

  setUp(home, modelUrl) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      experimental: { worktrees: true },
    };
    home.write({ ".gemini/settings.json": JSON.stringify(settings, null, 2) });
    return {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: MADE_UP_KEY,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Otherwise it starts twice, the second time with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
  },

  args: (prompt, { resume, worktree, asking }) => [
    ...["--model", "gemini-2.5-pro", "--approval-mode", asking ? "default" : "yolo"],
    ...(resume ? ["--resume", "latest"] : []),
    ...(worktree ? ["--worktree", "side"] : []),
    ...["-p", prompt],
  ],

  edit: (agent, file_path, old_string, new_string) =>
    agent.call("replace", { file_path, old_string, new_string, instruction: "Change the line" }),
  write: (agent, file_path, content) => agent.call("write_file", { file_path, content }),
  run: (agent, command) => agent.call("run_shell_command", { command }),
  belay: (agent, tool, input) => agent.call(`mcp_belay_${tool}`, input),

  subagent: (agent, prompt, script) =>
    agent.delegate(prompt, script, () => agent.call("invoke_agent", { agent_name: "generalist", prompt })),
  closeSubagent: (response) => ({ tool: "complete_task", input: { result: { response } } }),
};
