// Codex skips a hook, without a word, until the person has trusted it.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import type { Folder } from "../clients/belay.ts";
import { codex } from "./products/codex.ts";
import { RealAssistant } from "./rig.ts";
import { Scene } from "./scene.ts";
import { PROMPT, WORDS } from "./sent.ts";

type Listed = { data: { hooks: { key: string; currentHash: string }[] }[] };

/** Trusts every hook through Codex's own server, which is what its `/hooks` screen talks to. */
async function trustHooks(assistant: RealAssistant, project: Folder): Promise<void> {
  const server = assistant.start(project, ["app-server"]);
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const ask = async <T>(method: string, params: object): Promise<T> => {
    server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    for (;;) {
      const { id, result, error } = JSON.parse((await lines.next()).value);
      expect(error, method).toBeUndefined();
      if (id === method) return result;
    }
  };

  await ask("initialize", { clientInfo: { name: "tests", version: "1" } });
  const hooks = (await ask<Listed>("hooks/list", { cwds: [project.path] })).data.flatMap(({ hooks }) => hooks);
  const value = Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  await ask("config/batchWrite", { edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }] });
  server.stdin.end();
  await once(server, "close");
}

test("Belay says that Codex's hooks are untrusted until they are trusted, and then when it heard them", async () => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await RealAssistant.install(world, codex);
  const converse = () => assistant.converse(project, PROMPT, async () => WORDS, { onlyTrustedHooks: true });
  const advice = /\/hooks(?!\.json)/;
  const said = async (command: string) => (await world.run([command])).stdout;
  const row = async () => (await said("connect")).match(/^codex.*/m)?.[0];
  expect(await world.ok(["connect", "codex", "--hooks"])).toMatch(advice);

  await converse();
  expect(await scene.sessions()).toEqual([]);
  for (const command of ["connect", "doctor"]) expect.soft(await said(command), command).toMatch(advice);

  await trustHooks(assistant, project);
  expect.soft(await row()).not.toMatch(/last heard/);
  await converse();
  expect(await scene.sessions()).toHaveLength(1);
  for (const command of ["connect", "doctor"]) expect.soft(await said(command), command).not.toMatch(advice);
  expect(await row()).toMatch(/last heard/);
});
