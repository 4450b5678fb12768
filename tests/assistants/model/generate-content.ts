// Google's generateContent API.
import { type Api, byName } from "./api.ts";

type Part = { text?: string; functionResponse?: { response: { output?: string; error?: string } } };
type Body = { tools?: { functionDeclarations?: { name: string }[] }[]; contents: { role: string; parts: Part[] }[] };

export const generateContent: Api<Body> = {
  path: /:streamGenerateContent$/,

  hear({ tools = [], contents }) {
    const parts = contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts);
    return {
      tools: byName(tools.flatMap((tool) => tool.functionDeclarations ?? [])),
      prompts: parts.flatMap(({ text }) => text ?? []),
      results: parts
        .flatMap((part) => part.functionResponse?.response ?? [])
        .map(({ output, error }) => output ?? error ?? ""),
    };
  },

  stream(reply, id) {
    const part =
      "words" in reply
        ? { text: reply.words }
        : { functionCall: { id: `call_${id}`, name: reply.tool, args: reply.input } };
    return [
      {
        candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
      },
    ];
  },
};
