// Codex skips a hook, without a word, until the person has trusted it.
import { expect, test } from "vitest";
import { codexServer } from "./codex-server.ts";
import { codex } from "./products/codex.ts";
import { RealAssistant } from "./rig.ts";
import { Scene } from "./scene.ts";
import { PROMPT, WORDS } from "./sent.ts";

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

  const server = await codexServer(assistant, project);
  await server.trustHooks();
  await server.stop();
  expect.soft(await row()).not.toMatch(/last heard/);
  await converse();
  expect(await scene.sessions()).toHaveLength(1);
  for (const command of ["connect", "doctor"]) expect.soft(await said(command), command).not.toMatch(advice);
  expect(await row()).toMatch(/last heard/);
});
