// The rig itself, with no Belay: when a new version renames a tool or a flag, this is the test that says so.
import { expect, test } from "vitest";
import { World } from "../clients/belay.ts";
import { PRODUCTS } from "./products/index.ts";
import { RealAssistant } from "./rig.ts";
import { COMMAND, FILES, PROMPT, WORDS } from "./sent.ts";

test.for(PRODUCTS)("$name does what the scripted model says", async (product) => {
  const world = new World();
  const project = world.project("shop", FILES);
  const assistant = await RealAssistant.install(world, product);

  const { output } = await assistant.converse(project, PROMPT, async (agent) => {
    expect(await agent.run(COMMAND)).toContain("1 failing");
    await agent.edit("src/login.ts", "30", "60");
    expect(await agent.run(COMMAND)).toContain("all good");
    await agent.subagent("Note the new limit", async (subagent) => {
      await subagent.write("LIMITS.md", "A minute.\n");
      return "Noted it.";
    });
    return WORDS;
  });

  expect(output).toContain(WORDS);
  expect(project.read("LIMITS.md")).toBe("A minute.\n");
});
