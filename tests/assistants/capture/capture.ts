// Writes ../sent/NAME.jsonl anew, from one conversation with each assistant: `tests/assistants/run --all --capture`.
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { World } from "../../clients/belay.ts";
import { PRODUCTS } from "../products/index.ts";
import { RealAssistant } from "../rig.ts";
import { COMMAND, FILES, PROMPT, type Sent, type Step, sentFile, WORDS } from "../sent.ts";
import { LISTENERS } from "./listeners.ts";
import { LOG, log } from "./log.ts";

test.for(PRODUCTS)("what $name sends to its hooks", async (product) => {
  const world = new World();
  const project = world.project("shop", FILES);
  const assistant = await RealAssistant.install(world, product);
  LISTENERS[product.name]?.(world.home);
  const begin = (step: Step) => log({ step }, world.home.path);

  begin("start");
  await assistant.converse(project, PROMPT, async (agent) => {
    begin("failing command");
    await agent.run(COMMAND);
    begin("edit");
    await agent.edit("src/login.ts", "30", "60");
    begin("passing command");
    await agent.run(COMMAND);
    begin("write");
    await agent.write("CHANGES.md", "A longer timeout.\n");
    begin("failing edit");
    await agent.edit("missing.ts", "30", "60");
    begin("subagent");
    await agent.subagent("Note the new limit in the docs", async (subagent) => {
      await subagent.write("LIMITS.md", "A minute.\n");
      return "Noted it.";
    });
    begin("end");
    return WORDS;
  });
  if (!product.cannotResume) {
    begin("resume");
    await assistant.converse(project, "yes go on", async () => "Nothing is left to do.", { resume: true });
  }

  const placeholders = world.home
    .read(LOG)
    .replaceAll(project.path, "{project}")
    .replaceAll(world.home.path, "{home}")
    .replaceAll(world.home.path.replace(/\W/g, "-"), "-home");
  let step: Step = "start";
  const lines: string[] = [];
  for (const line of placeholders.trimEnd().split("\n")) {
    const entry: Partial<Sent> = JSON.parse(line);
    if (entry.step) step = entry.step;
    else lines.push(`${JSON.stringify({ step, ...entry })}\n`);
  }
  expect(lines.join("")).toContain(COMMAND);
  writeFileSync(sentFile(product.name), lines.join(""));
});
