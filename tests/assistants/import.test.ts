// Conversations that were held before Belay was connected, read from the transcripts that the assistants really write.
import { expect, test } from "vitest";
import { Folder } from "../clients/belay.ts";
import { FIRST_THREE } from "./products/index.ts";
import { RealAssistant } from "./rig.ts";
import { repo, Scene } from "./scene.ts";
import { COMMAND, PROMPT, WORDS } from "./sent.ts";

test.for(FIRST_THREE)("past conversations of $name are imported once, and recalled", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await RealAssistant.install(world, product);
  const importAll = () => world.ok(["import", "conversations", product.name]);

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.run(COMMAND);
    await agent.edit("src/login.ts", "30", "60");
    await agent.edit("missing.ts", "30", "60");
    await agent.write(".env", "KEY=1\n");
    await agent.subagent("Note the new limit", async (subagent) => {
      await subagent.write("LIMITS.md", "A minute.\n");
      return "Noted it.";
    });
    await agent.run(COMMAND);
    return WORDS;
  });
  expect(await scene.sessions()).toEqual([]);
  expect(await importAll()).toMatch(/^imported +shop .*: 1 conversation imported\n$/);
  const commands = [3, 0].map((exit_code) => ({ command: COMMAND, exit_code }));
  const first = { prompt: PROMPT, closing_words: WORDS, files: ["LIMITS.md", "src/login.ts"] };
  expect(await scene.sessions()).toMatchObject([{ client: product.name, imported: true, commands, turns: [first] }]);
  expect(await world.ok(["recall", repo, "why does login time out?"])).toMatch(
    /imported\)\n.*timeout.*failed, then passed/s,
  );
  expect(await world.ok(["recall"])).toContain(`Done:\n- ${PROMPT} (with ${product.name}: LIMITS.md, src/login.ts)`);
  expect(await world.fails(["undo", repo, "--yes"])).toContain("no session to undo");

  const prompt = "and is @test.sh right?";
  await assistant.converse(project, prompt, async () => "It is.", { resume: true });
  expect(await importAll()).toContain("1 conversation brought up to date");
  expect(await scene.sessions()).toMatchObject([{ commands, turns: [first, { prompt, closing_words: "It is." }] }]);

  await world.ok(["connect", product.name, "--hooks"]);
  await assistant.converse(new Folder(project.at("src")), "Say hello", async () => "Hello.");
  expect(await importAll()).toMatch(/^unchanged .* 1 conversation imported before, 1 conversation already recorded/);
  expect(await scene.sessions()).toMatchObject([{ goal: "Say hello", imported: false }, { goal: PROMPT }]);
});
