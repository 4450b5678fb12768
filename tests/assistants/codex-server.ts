// Codex's own server, which its screens talk to. Unlike `codex exec`, it asks the person before a tool.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect } from "vitest";
import type { Folder } from "../clients/belay.ts";
import type { RealAssistant } from "./rig.ts";

type Message = { id?: string | number; method?: string; result?: unknown; error?: unknown };
type Listed = { data: { hooks: { key: string; currentHash: string }[] }[] };

export async function codexServer(assistant: RealAssistant, project: Folder) {
  const server = assistant.start(project, ["app-server"]);
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const until = async (isAwaited: (message: Message) => boolean): Promise<Message> => {
    for (;;) {
      const message: Message = JSON.parse((await lines.next()).value);
      expect(message.error).toBeUndefined();
      expect(message.method ?? "", "a question that Belay left to Codex").not.toMatch(/requestApproval/);
      if (isAwaited(message)) return message;
    }
  };
  const ask = async <T>(method: string, params: object): Promise<T> => {
    server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    return (await until(({ id }) => id === method)).result as T;
  };
  await ask("initialize", { clientInfo: { name: "tests", version: "1" } });

  return {
    async trustHooks(): Promise<void> {
      const hooks = (await ask<Listed>("hooks/list", { cwds: [project.path] })).data.flatMap(({ hooks }) => hooks);
      const value = Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
      await ask("config/batchWrite", { edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }] });
    },
    /** One turn in a new conversation, in which every write needs the person's leave. */
    async turn(text: string): Promise<void> {
      const settings = { cwd: project.path, approvalPolicy: "on-request", sandbox: "read-only" };
      const { thread } = await ask<{ thread: { id: string } }>("thread/start", settings);
      await ask("turn/start", { threadId: thread.id, input: [{ type: "text", text }] });
      await until(({ method }) => method === "turn/completed");
    },
    async stop(): Promise<void> {
      server.stdin.end();
      await once(server, "close");
    },
  };
}
