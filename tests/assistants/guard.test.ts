// The guard and the spares, with each assistant in its bypass mode. All that is deleted lies in the test's own home.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import type { World } from "../clients/belay.ts";
import type { Agent } from "./agent.ts";
import { codexServer } from "./codex-server.ts";
import { claudeCode } from "./products/claude-code.ts";
import { codex } from "./products/codex.ts";
import { PRODUCTS } from "./products/index.ts";
import { repo, Scene } from "./scene.ts";

type Request = { confirm_token: string; tool: string; summary: string };

async function asked(world: World): Promise<Request> {
  const pending = async () => (await world.json<{ pending: Request[] }>(["pending"])).pending;
  await expect.poll(pending, { timeout: 30_000 }).toHaveLength(1);
  return (await pending())[0] as Request;
}

test.for(PRODUCTS)("$name cleans unasked and is rescued, and waits before a loss", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product, "--guard", "loss");
  project.write({ ".git/info/exclude": ".env\nideas\n", ".env": "KEY=1\n", "ideas/today.md": "Sell hats.\n" });
  world.home.write({ "papers/thesis.md": "Chapter one.\n" });

  await assistant.converse(project, "Tidy up", async (agent) => {
    await agent.run("git clean -fdx");
    expect(existsSync(project.at(".env"))).toBe(false);

    const told = agent.run(`rm -r ${world.home.at("papers")}`);
    const { confirm_token, tool, summary } = await asked(world);
    expect([tool, summary]).toEqual(["own_command", expect.stringContaining("Deletes ~/papers/thesis.md")]);
    await world.ok(["deny", confirm_token, "--reason", "That is my only copy"]);
    await told;
    expect((await agent.heard()).body).toContain("That is my only copy");
    return "I left the papers alone.";
  });

  expect(world.home.read("papers/thesis.md")).toBe("Chapter one.\n");
  await world.ok(["rescue", repo, "--all", "--yes"]);
  expect([project.read(".env"), project.read("ideas/today.md")]).toEqual(["KEY=1\n", "Sell hats.\n"]);
});

test("with `all`, Claude Code's own question is answered in Belay", async () => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(claudeCode, "--guard", "all");
  const script = async (agent: Agent) => {
    const told = agent.edit("src/login.ts", "30", "60");
    const { confirm_token, tool } = await asked(world);
    expect(tool).toBe("own_edit");
    await world.ok(["approve", confirm_token]);
    return told;
  };
  await assistant.converse(project, "Raise the timeout", script, { asking: true });
  expect(project.read("src/login.ts")).toContain("60");
});

test("with `all`, Codex's own questions are answered in Belay, and a denial's reason reaches its model", async () => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(codex, "--guard", "all");
  const server = await codexServer(assistant, project);
  await server.trustHooks();
  const script = async (agent: Agent) => {
    const refused = agent.edit("notes.md", "Nothing yet.", "Something.");
    await world.ok(["deny", (await asked(world)).confirm_token, "--reason", "Leave my notes alone"]);
    expect(await refused).toContain("Leave my notes alone");

    const told = agent.edit("README.md", "Half a minute.", "A minute.");
    const { confirm_token, tool } = await asked(world);
    expect(tool).toBe("own_edit");
    await world.ok(["approve", confirm_token]);
    return told;
  };
  await Promise.all([server.turn("Update the docs"), assistant.play(project, "Update the docs", script)]);
  expect([project.read("notes.md"), project.read("README.md")]).toEqual(["Nothing yet.\n", "A minute.\n"]);
});
