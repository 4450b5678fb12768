// Each kind of hint, as a real assistant's model receives it.
import { expect, test } from "vitest";
import type { Agent } from "./agent.ts";
import { PRODUCTS } from "./products/index.ts";
import { Scene } from "./scene.ts";
import { PROMPT, WORDS } from "./sent.ts";

const COMMAND = "node --test login.test.mjs 2>&1";
const TEST = `import { readFileSync } from "node:fs";
import test from "node:test";
test("the login waits a minute", () => {
  if (readFileSync("src/login.ts", "utf8") !== "60\\n") throw new Error("the server gave up on 'login'");
});
`;

const received = async (agent: Agent) => (await agent.heard()).body;

test.for(PRODUCTS)("the model of $name receives each kind of hint", async (product) => {
  const scene = await Scene.start();
  const { project } = scene;
  const assistant = await scene.connect(product);
  project.write({ "login.test.mjs": TEST });

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "45");
    await agent.run(COMMAND);
    await agent.edit("src/login.ts", "45", "60");
    await agent.run(COMMAND);
    expect(await received(agent)).not.toContain("Belay's record");
    return WORDS;
  });
  const turn = `${(await scene.sessions())[0]?.id}/1`;

  await assistant.converse(project, "Make it quicker", async (agent) => {
    await agent.run(COMMAND);
    await agent.edit("src/login.ts", "60", "45");
    expect(await received(agent)).toContain(`repeats a change made in ${turn}`);
    await agent.run(COMMAND);
    expect(await received(agent)).toContain(`this failure was mended in ${turn}`);
    expect(await received(agent)).toContain("last passed in");
    return "It fails now.";
  });

  if (product.cannotResume) return;
  project.write({ "notes.md": "The person's.\n" });
  const told = async (agent: Agent) => {
    expect(await received(agent)).toContain("the person changed notes.md");
    return "I see.";
  };
  await assistant.converse(project, "Go on, please", told, { resume: true });
  // A hint is not mistaken for what the person asked.
  expect(await scene.sessions()).toMatchObject([
    { turns: [{ prompt: "Make it quicker" }, { prompt: "Go on, please" }] },
    {},
  ]);
});
