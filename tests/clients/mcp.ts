// The official MCP SDKs, behind one small interface.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client as Client2026, StreamableHTTPClientTransport as Http2026 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2026 } from "@modelcontextprotocol/client/stdio";
import { Client as Client2025 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio2025 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http2025 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished } from "vitest";
import { BELAY, type Credentials, type World } from "./belay.ts";

export const TOOLS = join(import.meta.dirname, "tools");
export const SDKS = ["TypeScript 2025", "TypeScript 2026", "Python"] as const;
export const TRANSPORTS = ["HTTP", "the bridge"] as const;

type Arguments = Record<string, unknown>;
type Result = { content: { text?: string }[]; structuredContent?: Arguments; isError?: boolean };
type Call = { name: string; arguments: Arguments };
type CallOptions = { signal: AbortSignal; onprogress: () => void };
type Sdk = {
  listTools(): Promise<{ tools: { name: string }[] }>;
  callTool(request: Call): Promise<unknown>;
  /** Makes a call, and cancels it as soon as Belay says that it is waiting. */
  cancelTool(request: Call): Promise<void>;
  close(): Promise<void>;
};
export type Answer = { text: string; isError: boolean; facts: Arguments };

export class Assistant {
  private constructor(private readonly sdk: Sdk) {}

  static async connect(
    world: World,
    { url, token }: Credentials,
    sdk: (typeof SDKS)[number] = "TypeScript 2025",
    transport: (typeof TRANSPORTS)[number] = "HTTP",
  ): Promise<Assistant> {
    const http = [new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }] as const;
    const bridge = { command: BELAY, args: ["stdio"], env: { ...world.env, BELAY_TOKEN: token } };
    const identity = { name: "tests", version: "1" };
    let client: Sdk;
    if (sdk === "TypeScript 2025") {
      const legacy = new Client2025(identity);
      await legacy.connect(transport === "HTTP" ? new Http2025(...http) : new Stdio2025(bridge));
      client = typescript(legacy, (request, options) => legacy.callTool(request, undefined, options));
    } else if (sdk === "TypeScript 2026") {
      const modern = new Client2026(identity, { versionNegotiation: { mode: "auto" } });
      await modern.connect(transport === "HTTP" ? new Http2026(...http) : new Stdio2026(bridge));
      expect(modern.getNegotiatedProtocolVersion()).toBe("2026-07-28");
      client = typescript(modern, (request, options) => modern.callTool(request, options));
    } else {
      client = python(transport === "HTTP" ? url : BELAY, bridge.env);
    }
    onTestFinished(() => client.close());
    return new Assistant(client);
  }

  async tools(): Promise<string[]> {
    return (await this.sdk.listTools()).tools.map((tool) => tool.name);
  }

  async call(name: string, args: Arguments = {}): Promise<Answer> {
    const result = (await this.sdk.callTool({ name, arguments: args })) as Result;
    const text = result.content.map((part) => part.text).join("\n");
    return { text, isError: result.isError ?? false, facts: result.structuredContent ?? {} };
  }

  async ok(name: string, args: Arguments = {}): Promise<Answer> {
    const answer = await this.call(name, args);
    expect(answer.isError, `${name}: ${answer.text}`).toBe(false);
    return answer;
  }

  /** The first step of a write. Gives the arguments of the second. */
  async request(name: string, args: Arguments & { repo: string }): Promise<{ repo: string; confirm_token: string }> {
    const { facts } = await this.ok(name, args);
    expect(facts.status).toBe("pending");
    return { repo: args.repo, confirm_token: String(facts.confirm_token) };
  }

  /** The second step, cancelled while it waits for the person. */
  cancel(name: string, args: Arguments): Promise<void> {
    return this.sdk.cancelTool({ name, arguments: args });
  }

  /** The second step, repeated for as long as the work runs. */
  async redeem(name: string, args: Arguments): Promise<Answer> {
    for (;;) {
      const answer = await this.call(name, args);
      if (answer.facts.status !== "running") return answer;
    }
  }
}

function typescript(
  client: Pick<Sdk, "listTools" | "close">,
  callTool: (request: Call, options?: CallOptions) => Promise<unknown>,
): Sdk {
  return {
    listTools: () => client.listTools(),
    callTool,
    cancelTool: async (request) => {
      const caller = new AbortController();
      const call = callTool(request, { signal: caller.signal, onprogress: () => caller.abort("Escape") });
      await expect(call).rejects.toThrow("Escape");
    },
    close: () => client.close(),
  };
}

function python(target: string, env: Record<string, string>): Sdk {
  const child = spawn(join(TOOLS, ".venv", "bin", "python"), [join(TOOLS, "python_client.py"), target], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (request: object) => {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await answers.next();
    if (done) throw new Error("the Python client has exited");
    return JSON.parse(value);
  };
  return {
    listTools: () => ask({}),
    callTool: ask,
    cancelTool: async (request) => expect(await ask({ cancel: request })).toEqual({ cancelled: true }),
    close: async () => {
      child.stdin.end();
      await closed;
    },
  };
}
