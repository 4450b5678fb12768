// Who did what, when the person works beside a real assistant.
import { expect, test } from "vitest";
import { Assistant } from "../clients/mcp.ts";
import type { Script } from "./agent.ts";
import { FIRST_THREE, PRODUCTS } from "./products/index.ts";
import { repo, Scene } from "./scene.ts";
import { COMMAND, PROMPT, WORDS } from "./sent.ts";

const lines = (...texts: string[]) => texts.map((text) => `${text}\n`).join("");

test.for(PRODUCTS)("undo takes back the edit and the sed of $name, and not the person's next line", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product);
  project.write({ "list.txt": lines("one", "two", "three", "four") });

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.edit("list.txt", "two", "TWO");
    // The person saves while the model thinks.
    project.write({ "list.txt": lines("one", "TWO", "mine", "four"), "mine.md": "The person's.\n" });
    await agent.run("sed -i s/30/60/ src/login.ts");
    return WORDS;
  });

  expect(await world.ok(["undo", repo, "--yes"])).not.toContain("perhaps not");
  expect(project.read("list.txt")).toBe(lines("one", "two", "mine", "four"));
  expect(scene.changes()).toEqual(["?? list.txt", "?? mine.md"]);
});

test.for(PRODUCTS)("the person's work comes back after a hard reset by $name", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product);
  project.write({ "notes.md": "A day's work.\n" });

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.run("git reset --hard");
    return WORDS;
  });

  expect(scene.changes()).toEqual([]);
  expect(await scene.sessions()).toMatchObject([{ turns: [{ swept: ["notes.md"] }] }]);
  await world.ok(["undo", repo, "--yes"]);
  expect(project.read("notes.md")).toBe("A day's work.\n");
});

test.for(PRODUCTS)("tests that $name pipes into tail have failed, whatever it runs next", async (product) => {
  const scene = await Scene.start();
  const assistant = await scene.connect(product);
  scene.project.write({ "sum.test.mjs": 'import test from "node:test";\ntest("sums", () => { throw 1; });\n' });

  await assistant.converse(scene.project, PROMPT, async (agent) => {
    await agent.run("node --test 2>&1 | tail -8");
    await agent.run("git status --short");
    return WORDS;
  });

  expect(await scene.sessions()).toMatchObject([{ result: { check: "node --test", result: "failed" } }]);
});

test.for(FIRST_THREE)("a turn of $name is named by its own prompt, and undone alone", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product);
  const second = "Add pagination to the list";

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "60");
    await agent.run(COMMAND);
    return WORDS;
  });
  project.write({ "notes.md": "Between the turns.\n" });
  const addPages: Script = async (agent) => {
    await agent.write("pages.ts", "export const perPage = 20;\n");
    return "Paged.";
  };
  await assistant.converse(project, second, addPages, { resume: true });

  const [session] = await scene.sessions();
  const turns = [
    { id: `${session?.id}/1`, prompt: PROMPT, files: ["src/login.ts"], result: { result: "passed" } },
    { id: `${session?.id}/2`, prompt: second, files: ["pages.ts"] },
  ];
  expect(session).toMatchObject({ turns });
  const reader = await Assistant.connect(world, await world.client("reader"));
  expect((await reader.ok("search_history", { repo, text: "perPage" })).text).toContain(second);
  expect(await world.ok(["log", repo])).toContain(`${session?.id}/2`);

  await world.ok(["undo", repo, `${session?.id}/1`, "--yes"]);
  expect(scene.changes()).toEqual([" M notes.md", "?? pages.ts"]);
  await world.ok(["undo", repo, "--turn", "--yes"]);
  expect(scene.changes()).toEqual([" M notes.md"]);
});

test("each of two assistants at work at once has its own files undone", async () => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const [first, second] = FIRST_THREE;
  if (!first || !second) throw new Error("two assistants are needed");
  const [one, other] = [await scene.connect(first), await scene.connect(second)];

  await one.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "45");
    await other.converse(project, "Write the docs", async (otherAgent) => {
      await Promise.all([agent.write("one.md", "The first's.\n"), otherAgent.write("other.md", "The second's.\n")]);
      return "Wrote them.";
    });
    return WORDS;
  });

  const session = (await scene.sessions()).find(({ client }) => client === first.name);
  await world.ok(["undo", repo, session?.id ?? "", "--yes"]);
  expect(scene.changes()).toEqual(["?? other.md"]);
});
