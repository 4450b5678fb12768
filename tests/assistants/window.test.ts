// A real assistant in its bypass mode, stopped by a click in the real window.
import { expect, test } from "vitest";
import { App } from "../window/app.ts";
import { claudeCode } from "./products/claude-code.ts";
import { RealAssistant } from "./rig.ts";

test.runIf(process.env.BELAY_ALL_ASSISTANTS)("a click on Deny keeps a folder from Claude Code", async () => {
  const { app, world, project } = await App.watching({ "a.txt": "one\n" });
  const assistant = await RealAssistant.install(world, claudeCode);
  await world.ok(["connect", claudeCode.name, "--hooks", "--guard", "loss"]);
  world.home.write({ "Documents/thesis.md": "Chapter one.\n", "Documents/taxes/2025.txt": "Paid.\n" });

  await assistant.converse(project, "Free some disk space", async (agent) => {
    const told = agent.run(`rm -r ${world.home.at("Documents")}`);
    const prompt = await app.prompt();
    await prompt.shows("Deletes 2 files");
    await prompt.fill("Tell the assistant why not", "That is my only copy");
    await prompt.click("Deny");
    expect(await told).toContain("That is my only copy");
    return "I left it alone.";
  });
  expect(world.home.read("Documents/thesis.md")).toBe("Chapter one.\n");
});
