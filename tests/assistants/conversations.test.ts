// However a conversation is spread out, it is one session, and undo takes back all of it.
import { expect, test } from "vitest";
import { Folder } from "../clients/belay.ts";
import { Assistant } from "../clients/mcp.ts";
import { FIRST_THREE, PRODUCTS } from "./products/index.ts";
import { repo, Scene } from "./scene.ts";
import { COMMAND, PROMPT, WORDS } from "./sent.ts";

test.for(PRODUCTS)("the work of a subagent of $name belongs to its parent's session", async (product) => {
  const scene = await Scene.start();
  const assistant = await scene.connect(product);
  const task = "Note the new limit";

  await assistant.converse(scene.project, PROMPT, async (agent) => {
    await agent.subagent(task, async (subagent) => {
      await subagent.write("LIMITS.md", "A minute.\n");
      await subagent.run(COMMAND);
      return "Noted it.";
    });
    await agent.edit("src/login.ts", "30", "60");
    return WORDS;
  });

  const commands = [{ command: COMMAND, result: "failed", exit_code: 3 }];
  expect.soft(await scene.sessions()).toMatchObject([{ client: product.name, goal: PROMPT, commands }]);
  // Neither the subagent's task nor the notice of its end is something that the person asked.
  const reader = await Assistant.connect(scene.world, await scene.world.client("reader"));
  const { text } = await reader.ok("recall", { repo, query: "login timeout" });
  expect(text).toContain(PROMPT);
  expect.soft(text).not.toMatch(new RegExp(`task-notification|${task}`));

  expect(scene.changes()).toEqual([" M src/login.ts", "?? LIMITS.md"]);
  await scene.world.ok(["undo", repo, "--yes"]);
  expect(scene.changes()).toEqual([]);
});

test.for(PRODUCTS.filter(({ cannotResume }) => !cannotResume))(
  "a resumed conversation of $name is one session",
  async (product) => {
    const scene = await Scene.start();
    const assistant = await scene.connect(product);

    await assistant.converse(scene.project, PROMPT, async (agent) => {
      await agent.edit("src/login.ts", "30", "60");
      return "Shall I note it too?";
    });
    await assistant.converse(
      scene.project,
      "yes go on",
      async (agent) => {
        // A briefing quotes the first prompt too, so look for the prompt itself.
        const said = (await agent.heard()).prompts.join("\n").replaceAll(`"${PROMPT}"`, "");
        expect.soft(said.includes(PROMPT), "the model still has the person's first prompt").toBe(true);
        await agent.write("CHANGES.md", "A longer timeout.\n");
        return WORDS;
      },
      { resume: true },
    );

    expect.soft(await scene.sessions()).toMatchObject([{ client: product.name, goal: PROMPT }]);
    expect(scene.changes()).toEqual([" M src/login.ts", "?? CHANGES.md"]);
    await scene.world.ok(["undo", repo, "--yes"]);
    expect(scene.changes()).toEqual([]);
  },
);

test.for(PRODUCTS)("$name, started in a subfolder, is recorded in the project", async (product) => {
  const scene = await Scene.start();
  const assistant = await scene.connect(product);

  await assistant.converse(new Folder(scene.project.at("src")), PROMPT, async (agent) => {
    await agent.edit("login.ts", "30", "60");
    await agent.run("grep 60 login.ts");
    return WORDS;
  });

  expect.soft(await scene.sessions()).toMatchObject([{ client: product.name, goal: PROMPT }]);
  expect(scene.changes()).toEqual([" M src/login.ts"]);
  const undone = await scene.world.ok(["undo", repo, "--yes"]);
  expect.soft(undone, "the edit is known to be the assistant's").not.toContain("perhaps not");
  expect(scene.changes()).toEqual([]);
});

test.for(FIRST_THREE)("a worktree that $name makes has its own timeline, and shares the memory", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product);
  const before = (await world.ok(["git", repo, "rev-parse", "now"])).trim();
  const worktree = () => {
    const listed = world.git(project.path, "worktree", "list", "--porcelain").match(/(?<=^worktree ).*/gm);
    expect(listed).toHaveLength(2);
    return new Folder(listed?.[1] ?? "");
  };

  await assistant.converse(
    project,
    PROMPT,
    async (agent) => {
      agent.folder = worktree().path;
      await agent.edit("src/login.ts", "30", "60");
      await agent.write("CHANGES.md", "A longer timeout.\n");
      expect(await agent.run(COMMAND)).toContain("all good");
      return WORDS;
    },
    { worktree: true },
  );

  const side = worktree();
  const work = [" M src/login.ts", "?? CHANGES.md"];
  expect
    .soft(await scene.sessions(side.path))
    .toMatchObject([{ repo: expect.not.stringMatching(/^shop$/), goal: PROMPT }]);
  expect.soft(await world.ok(["git", repo, "log", "--all", "--name-only"])).not.toContain("CHANGES.md");
  const reader = await Assistant.connect(world, await world.client("reader"));
  expect.soft((await reader.ok("recall", { repo, query: "login timeout" })).text).toContain(PROMPT);

  project.write({ "notes.md": "A mistake.\n" });
  await world.ok(["restore", repo, "--at", before, "--yes"]);
  expect(project.read("notes.md")).toBe("Nothing yet.\n");
  expect(scene.changes(side)).toEqual(work);

  await world.ok(["undo", side.path, "--yes"]);
  expect(scene.changes(side)).toEqual([]);
});
