// Hands opencode's events to `belay hook`, which decides what they mean, and gives the model Belay's briefing and hints.
import { execFile } from "node:child_process";

const COMMAND: string[] = ["COMMAND"];
const TOOLS: string[] = ["TOOLS"];
/** `belay hook` gives up by itself sooner. */
const TIMEOUT_MS = 10_000;

type Input = { sessionID: string; tool?: string };
type Part = Input & { state?: { status: string } };
type Message = { message: { id: string }; parts: { id?: string; [field: string]: unknown }[] };
type Reply = { context?: string; refusal?: string };
type Event = { type: string; properties: { sessionID?: string; part?: Part } };
type Client = { session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> } };

/** Gives the hook's reply for the model, if any. A missing or failing Belay never gets in opencode's way. */
function runHook(message: object): Promise<Reply | undefined> {
  const [program = "", ...args] = COMMAND;
  return new Promise<string>((resolve) => {
    const child = execFile(program, args, { timeout: TIMEOUT_MS, windowsHide: true }, (_, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(message));
  }).then((reply) => (reply ? JSON.parse(reply) : undefined));
}

export async function Belay({ client, directory }: { client: Client; directory: string }): Promise<object> {
  const roots = new Map<string, string>();
  const briefings = new Map<string, string | undefined>();
  const lastWords = new Map<string, string>();
  let queue: Promise<Reply | undefined> = Promise.resolve(undefined);

  /** A subagent has a session of its own, under the conversation's. */
  async function rootOf(id: string): Promise<string> {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      roots.set(id, parent ? await rootOf(parent) : id);
    }
    return roots.get(id) ?? id;
  }

  /** opencode does not wait for every handler, so events queue here to keep their order. */
  function send(event: string, input: Input, output?: object): Promise<Reply | undefined> {
    const run = async () => {
      const conversation = await rootOf(input.sessionID);
      return runHook({ event, directory, conversation, subagent: conversation !== input.sessionID, input, output });
    };
    queue = queue.then(run).catch(() => undefined);
    return queue;
  }

  async function sendTool(event: string, input: Input, output?: object): Promise<void> {
    const reply = TOOLS.includes(input.tool ?? "") ? await send(event, input, output) : undefined;
    if (reply?.refusal) throw new Error(reply.refusal);
  }

  return {
    async "chat.message"(input: Input, output: Message) {
      if (!briefings.has(input.sessionID)) briefings.set(input.sessionID, (await send("start", input))?.context);
      const text = (await send("chat.message", input, output))?.context;
      const last = output.parts.at(-1);
      // Parts are sorted by their ids. A synthetic one reaches the model, and is not shown as the person's.
      const ids = { id: `${last?.id}z`, sessionID: input.sessionID, messageID: output.message.id };
      if (text && last?.id) output.parts.push({ ...ids, type: "text", text, synthetic: true });
    },
    async "experimental.chat.system.transform"(input: Input, { system }: { system: string[] }) {
      const briefing = briefings.get(input.sessionID);
      // Some models take only one system message.
      if (briefing) system.push([system.pop(), briefing].join("\n\n"));
    },
    "tool.execute.before": (input: Input, output: object) => sendTool("tool.execute.before", input, output),
    async "tool.execute.after"(input: Input, output: { output?: string }) {
      const told = TOOLS.includes(input.tool ?? "") && (await send("tool.execute.after", input, output))?.context;
      if (told) output.output = `${output.output ?? ""}\n\n${told}`;
    },
    async "experimental.text.complete"(input: Input, { text }: { text: string }) {
      lastWords.set(input.sessionID, text);
    },
    async event({ event: { type, properties } }: { event: Event }) {
      const { sessionID, part } = properties;
      if (type === "message.part.updated" && part?.state?.status === "error") await sendTool("tool.failed", part);
      if (type === "session.idle" && sessionID) {
        const text = lastWords.get(sessionID);
        lastWords.delete(sessionID);
        await send(type, { sessionID }, { text });
      }
    },
    async dispose() {
      await Promise.all([...briefings.keys()].map((sessionID) => send("dispose", { sessionID })));
    },
  };
}
