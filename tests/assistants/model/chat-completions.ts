// OpenAI's chat completions API, which most other providers copy.
import { type Api, byName, type Content, textOf } from "./api.ts";

type Body = { tools?: { function?: { name: string } }[]; messages: { role: string; content: Content }[] };

export const chatCompletions: Api<Body> = {
  path: /\/chat\/completions$/,

  hear({ tools = [], messages }) {
    const from = (wanted: string) =>
      messages.filter(({ role }) => role === wanted).map(({ content }) => textOf(content));
    return {
      tools: byName(tools.flatMap((tool) => tool.function ?? [])),
      prompts: from("user"),
      results: from("tool"),
    };
  },

  stream(reply, id) {
    const chunk = (choice: object) => ({
      id: `chatcmpl-${id}`,
      object: "chat.completion.chunk",
      created: 0,
      model: "scripted",
      choices: [{ index: 0, ...choice }],
    });
    const call = (name: string, input: unknown) => ({
      index: 0,
      id: `call_${id}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    });
    const [delta, finish_reason] =
      "words" in reply
        ? [{ content: reply.words }, "stop"]
        : [{ tool_calls: [call(reply.tool, reply.input)] }, "tool_calls"];
    return [
      chunk({ delta: { role: "assistant", ...delta }, finish_reason: null }),
      { ...chunk({ delta: {}, finish_reason }), usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } },
      "[DONE]",
    ];
  },
};
