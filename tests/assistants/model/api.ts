// What the four model APIs have in common.

/** A request to the model, in the terms of no one API. */
export type Heard = {
  /** Each tool's definition as JSON, by the tool's name. */
  tools: Map<string, string>;
  /** The texts in the person's role, oldest first. Assistants put words of their own there too. */
  prompts: string[];
  /** What the tools answered, oldest first. */
  results: string[];
};

/** A string is the input of a free-form tool, which only the Responses API has. */
export type Call = { tool: string; input: object | string; namespace?: string };
export type Reply = Call | { words: string };

/** One server-sent event. Its `type`, if it has one, is also the event's name. */
export type StreamEvent = { type?: string; [field: string]: unknown } | "[DONE]";

export type Api<Body> = {
  path: RegExp;
  hear(body: Body): Heard;
  stream(reply: Reply, id: string): StreamEvent[];
};

/** Codex passes a subagent its task as `encrypted_content`, exactly as the model wrote it. */
export type Content = string | { text?: string; encrypted_content?: string }[] | null;

export function textOf(content: Content | undefined): string {
  return typeof content === "string"
    ? content
    : (content ?? []).map((part) => part.text ?? part.encrypted_content ?? "").join("\n");
}

export function byName(tools: { name: string }[]): Map<string, string> {
  return new Map(tools.map((tool) => [tool.name, JSON.stringify(tool)]));
}
