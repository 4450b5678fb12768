// Anthropic's Messages API.
import { type Api, byName, type Content, textOf } from "./api.ts";

type Block = { type: string; text?: string; content?: Content };
type Body = { tools?: { name: string }[]; messages: { role: string; content: string | Block[] }[] };

export const messages: Api<Body> = {
  path: /\/messages$/,

  hear({ tools = [], messages }) {
    const blocks = messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }): Block[] => (typeof content === "string" ? [{ type: "text", text: content }] : content));
    return {
      tools: byName(tools),
      prompts: blocks.flatMap(({ text }) => text ?? []),
      results: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => textOf(content)),
    };
  },

  stream(reply, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta, stop_reason] =
      "words" in reply
        ? [{ type: "text", text: "" }, { type: "text_delta", text: reply.words }, "end_turn"]
        : [
            { type: "tool_use", id: `toolu_${id}`, name: reply.tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(reply.input) },
            "tool_use",
          ];
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
  },
};
