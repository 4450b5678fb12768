import { MADE_UP_KEY, type Product } from "../product.ts";

export const claudeCode: Product = {
  name: "claude-code",
  program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,

  setUp: (_home, modelUrl) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // It is on for Anthropic's own address, which is what most people use.
    ENABLE_TOOL_SEARCH: "true",
  }),

  args: (prompt, { resume, worktree, asking }) => [
    ...["--permission-mode", asking ? "default" : "bypassPermissions"],
    ...(resume ? ["--continue"] : []),
    ...(worktree ? ["--worktree", "side"] : []),
    ...["-p", prompt],
  ],

  async edit(agent, file_path, old_string, new_string) {
    await agent.call("Read", { file_path });
    return agent.call("Edit", { file_path, old_string, new_string });
  },
  write: (agent, file_path, content) => agent.call("Write", { file_path, content }),
  run: (agent, command) => agent.call("Bash", { command }),

  async belay(agent, tool, input) {
    const name = `mcp__belay__${tool}`;
    if (!(await agent.heard()).tools.has(name)) await agent.call("ToolSearch", { query: `select:${name}` });
    return agent.call(name, input);
  },

  /** In the background, so that its end comes back as a prompt that the person never wrote. */
  async subagent(agent, prompt, script) {
    const input = { description: "A side task", prompt, subagent_type: "general-purpose", run_in_background: true };
    await agent.delegate(prompt, script, () => agent.call("Agent", input));
    while (!(await agent.heard()).body.includes("</task-id>")) await agent.say("Waiting for the subagent.");
  },
};
