// A piece of work from end to end, with each assistant.
import { expect, test } from "vitest";
import { claudeCode } from "./products/claude-code.ts";
import { PRODUCTS } from "./products/index.ts";
import { repo, Scene } from "./scene.ts";
import { COMMAND, PROMPT, WORDS } from "./sent.ts";

/** Each assistant is followed by another, so each is briefed once. */
const PAIRS = PRODUCTS.map((first, index) => ({ first, second: PRODUCTS[index + 1] ?? claudeCode }));

test.for(PAIRS)("the work of $first.name is recorded, told to $second.name, and undone", async ({ first, second }) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const [worker, successor] = [await scene.connect(first), await scene.connect(second)];
  project.write({ "notes.md": "Before the conversation.\n" });

  await worker.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "45");
    expect(await agent.run(COMMAND)).toContain("1 failing");
    await agent.edit("src/login.ts", "45", "60");
    expect(await agent.run(COMMAND)).toContain("all good");
    expect(await agent.belay("recall", { repo, query: "login" })).toMatch(/session-\w+/);
    await scene.approvedWrite(agent);
    return WORDS;
  });

  const commands = [
    { command: COMMAND, result: "failed", exit_code: 3 },
    { command: COMMAND, result: "passed", exit_code: 0 },
  ];
  const sessions = await scene.sessions();
  expect.soft(sessions).toMatchObject([{ client: first.name, goal: PROMPT, commands }]);
  // Some assistants exit without waiting for their last hook.
  await expect.poll(() => world.ok(["git", repo, "log"]), { timeout: 20_000 }).toContain(WORDS);
  const id = sessions[0]?.id ?? "";

  project.write({ "later.md": "After the conversation.\n" });
  const question = "What happened here lately?";
  await successor.converse(project, question, async (agent) => {
    // Cline takes text from a hook only after a tool.
    if (second.name === "cline") await agent.run("true");
    const { body } = await agent.heard();
    expect.soft(body.includes(PROMPT), `${second.name}'s model is told the earlier goal`).toBe(true);
    const found = await agent.belay("recall", { repo, query: "login timeout" });
    for (const fact of [id, PROMPT, "src/login.ts", COMMAND]) expect(found).toContain(fact);
    return "The timeout was raised.";
  });
  // The briefing is not mistaken for what the person asked.
  expect.soft((await scene.sessions()).map(({ goal }) => goal)).toEqual([question, PROMPT]);

  await world.ok(["undo", repo, id, "--yes"]);
  expect(scene.changes()).toEqual([" M notes.md", "?? later.md"]);
});
