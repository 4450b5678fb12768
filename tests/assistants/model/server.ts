// A model on loopback that says what a test tells it to.
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Api, Heard, Reply } from "./api.ts";
import { chatCompletions } from "./chat-completions.ts";
import { generateContent } from "./generate-content.ts";
import { messages } from "./messages.ts";
import { responses } from "./responses.ts";

const APIS: Api<never>[] = [messages, responses, generateContent, chatCompletions];

/** `body` is all that the model was sent, as it came. */
export type ModelRequest = Heard & { body: string; answer(reply: Reply): void };

/** The requests of one agent: the main one, or a subagent. */
export class Thread {
  /** Oldest first. */
  readonly requests: ModelRequest[] = [];
  private answered = 0;
  private readonly arrivals = new EventEmitter();

  constructor(
    readonly prompt: string,
    private readonly ended: AbortSignal,
  ) {}

  add(request: ModelRequest): void {
    this.requests.push(request);
    this.arrivals.emit("request");
  }

  /** The oldest request with no answer yet. Fails if the assistant exits before it sends one. */
  async waiting(): Promise<ModelRequest> {
    for (;;) {
      const request = this.requests[this.answered];
      if (request) return request;
      await once(this.arrivals, "request", { signal: this.ended });
    }
  }

  async answer(reply: Reply): Promise<void> {
    (await this.waiting()).answer(reply);
    this.answered++;
  }
}

export class ModelServer {
  url = "";
  /** Newest first, since a subagent's requests may also hold its parent's prompt. */
  private readonly threads: Thread[] = [];

  static async start(): Promise<ModelServer> {
    const model = new ModelServer();
    const server = createServer((request, response) => {
      model.serve(request, response).catch((error) => response.writeHead(400).end(`The scripted model: ${error}`));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => server.close().closeAllConnections());
    return model;
  }

  /** From now on, the requests that hold this prompt wait in the thread for their answers. */
  expect(prompt: string, ended: AbortSignal): Thread {
    const thread = new Thread(prompt, ended);
    this.threads.unshift(thread);
    return thread;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const api = APIS.find(({ path }) => path.test(new URL(request.url ?? "", this.url).pathname));
    if (!api || request.method !== "POST") return void response.writeHead(404).end();

    const heard = api.hear(JSON.parse(body) as never);
    const answer = (reply: Reply) => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of api.stream(reply, randomBytes(6).toString("hex"))) {
        if (event === "[DONE]") response.write(`data: ${event}\n\n`);
        else response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      }
      response.end();
    };
    // Assistants also ask for titles and summaries, and offer no tools when they do.
    if (heard.tools.size === 0) return answer({ words: "A title" });

    const thread = this.threads.find(({ prompt }) => heard.prompts.some((said) => said.includes(prompt)));
    if (!thread) throw new Error(`no script has any of these prompts: ${JSON.stringify(heard.prompts)}`);
    thread.add({ ...heard, body, answer });
  }
}
