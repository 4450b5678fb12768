// OpenAI's Responses API.
import { type Api, byName, type Content, type Reply, textOf } from "./api.ts";

type Tool = { type: string; name?: string; tools?: Tool[] };
type Item = { type?: string; role?: string; content?: Content; output?: Content; tools?: Tool[] };
type Body = { tools?: Tool[]; input: Item[] };

export const responses: Api<Body> = {
  path: /\/responses$/,

  hear({ tools = [], input }) {
    const offered = [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => tool.tools ?? tool);
    return {
      tools: byName(offered.map((tool) => ({ name: tool.type, ...tool }))),
      prompts: input
        .filter(({ role, type }) => role === "user" || type === "agent_message")
        .map(({ content }) => textOf(content)),
      results: input.filter(({ type }) => type?.endsWith("call_output")).map(({ output }) => textOf(output)),
    };
  },

  stream(reply, id) {
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", output_index: 0, item: item(reply, id) },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
  },
};

function item(reply: Reply, id: string): object {
  if ("words" in reply) {
    return {
      type: "message",
      id: `msg_${id}`,
      role: "assistant",
      content: [{ type: "output_text", text: reply.words }],
    };
  }
  const call = { call_id: `call_${id}`, name: reply.tool, namespace: reply.namespace };
  return typeof reply.input === "string"
    ? { type: "custom_tool_call", ...call, input: reply.input }
    : { type: "function_call", ...call, arguments: JSON.stringify(reply.input) };
}
