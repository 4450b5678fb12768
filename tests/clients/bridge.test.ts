import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { BELAY, World } from "./belay.ts";

type Message = { id?: unknown; method?: string; result?: object; error?: { code: number; message: string } };

const line = (message: object) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const call = (id: number, name: string, args = {}) =>
  line({ id, method: "tools/call", params: { name, arguments: args } });

function bridge(world: World, token: string, env = {}) {
  const child = spawn(BELAY, ["stdio"], { env: { ...world.env, BELAY_TOKEN: token, ...env } });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (text: string): Promise<Message> => {
    child.stdin.write(text);
    return JSON.parse((await lines.next()).value);
  };
  return { child, ask };
}

test("a bad line gets an error, and the next line is served", async () => {
  const world = await new World().serve();
  const { ask } = bridge(world, (await world.client("a")).token);

  expect(await ask("{nonsense\n")).toMatchObject({ id: null, error: { code: -32700 } });
  expect(await ask("[]\n")).toMatchObject({ id: null, error: { code: -32600 } });
  expect(await ask(line({ id: "x", method: "no/such" }))).toMatchObject({ id: "x", error: { code: -32601 } });
  const notification = line({ method: "notifications/initialized" });
  const ping = line({ id: 1, method: "ping" }).replace("\n", "\r\n");
  expect(await ask(`\n${notification}\ufeff${ping}`)).toEqual({ jsonrpc: "2.0", id: 1, result: {} });
});

test("a call that waits for a click holds up neither the next call nor the exit", async () => {
  const [world] = await World.watching("shop", {});
  world.store.write({
    "config.toml": "[server]\napproval_wait_seconds = 3600\n[projects]\nconfirmation_ttl_seconds = 3600\n",
  });
  const { child, ask } = bridge(world, (await world.client("a")).token);
  const first = await ask(call(1, "write_file", { repo: "shop", path: "a", content: "" }));
  const { confirm_token } = (first.result as { structuredContent: { confirm_token: string } }).structuredContent;

  const waiting = call(2, "write_file", { repo: "shop", confirm_token });
  expect(await ask(waiting + call(3, "list_repos"))).toMatchObject({ id: 3 });

  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a cancellation reaches only the call of its own bridge, which then gets no answer", async () => {
  const [world, project] = await World.watching("shop", {});
  world.store.write({ "config.toml": "[server]\napproval_wait_seconds = 3600\n[history]\nmin_free_mb = 0\n" });
  const { token } = await world.client("a");
  const [cancelling, waiting] = [bridge(world, token), bridge(world, token)];
  const request = async ({ ask }: typeof waiting, path: string) => {
    const { result } = await ask(call(1, "write_file", { repo: "shop", path, content: "new" }));
    return (result as { structuredContent: { confirm_token: string } }).structuredContent.confirm_token;
  };
  const [unwanted, wanted] = [await request(cancelling, "unwanted"), await request(waiting, "wanted")];

  const written = waiting.ask(call(2, "write_file", { repo: "shop", confirm_token: wanted }));
  const cancel = line({ method: "notifications/cancelled", params: { requestId: 2 } });
  cancelling.child.stdin.write(call(2, "write_file", { repo: "shop", confirm_token: unwanted }) + cancel);

  const pending = expect.poll(() => world.json(["pending"]), { timeout: 30_000 });
  await pending.toMatchObject({ pending: [{ confirm_token: wanted }] });
  await world.ok(["approve", wanted]);
  expect(await written).toMatchObject({ id: 2, result: { structuredContent: { status: "done" } } });
  expect(project.read("wanted")).toBe("new");
  expect(await cancelling.ask(call(3, "list_repos"))).toMatchObject({ id: 3 });
});

test("a proxy in the environment is not used for loopback", async () => {
  const [world] = await World.watching("shop", {});
  // Belay is no proxy, so going through it would fail.
  const { ask } = bridge(world, (await world.client("a")).token, { ALL_PROXY: new URL(world.url).origin });
  expect(JSON.stringify(await ask(call(1, "list_repos")))).toContain("shop");
});

test("a missing or wrong token is named as the cause", async () => {
  const world = await new World().serve();
  expect(await world.run(["stdio"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("BELAY_TOKEN"),
  });
  expect((await bridge(world, "wrong").ask(line({ id: 1, method: "tools/list" }))).error?.message).toContain(
    "BELAY_TOKEN",
  );
});
