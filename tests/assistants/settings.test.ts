// What `connect` and `disconnect` do to an assistant's settings, as the assistant takes them.
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { BELAY, type Folder } from "../clients/belay.ts";
import { cline } from "./products/cline.ts";
import { PRODUCTS } from "./products/index.ts";
import { RealAssistant } from "./rig.ts";
import { repo, Scene } from "./scene.ts";
import { COMMAND, PROMPT, WORDS } from "./sent.ts";

/** The files under the home's dot-folders. */
function settingsIn(home: Folder): Map<string, string> {
  const paths = readdirSync(home.path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(home.path, join(entry.parentPath, entry.name)))
    .filter((path) => path.startsWith("."));
  return new Map(paths.map((path) => [path, home.read(path)]));
}

function differing(one: Map<string, string>, other: Map<string, string>): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => one.get(path) !== other.get(path));
}

// Cline has no setting that allows one server's tools: it asks about every tool, or none.
test.for(PRODUCTS.filter((product) => product !== cline))(
  "with its own questions on, $name calls Belay's tools without asking, and in chat mode only those that are harmless",
  async (product) => {
    const scene = await Scene.start();
    const { world, project } = scene;
    const assistant = await RealAssistant.install(world, product);
    product.turnQuestionsOn?.(world.home);
    await world.ok(["connect", product.name, "--hooks"]);

    await assistant.converse(
      project,
      PROMPT,
      async (agent) => {
        expect(await agent.belay("read_file", { repo, path: "notes.md" })).toContain("Nothing yet.");
        expect(await agent.belay("start_session", { repo, description: PROMPT })).toMatch(/session-\w+/);
        expect(await agent.belay("recall", { repo, query: "login" })).toMatch(/session-\w+/);
        await scene.approvedWrite(agent);
        return WORDS;
      },
      { asking: true },
    );

    await world.ok(["client", "set", product.name, "--mode", "chat"]);
    await assistant.converse(
      project,
      "Delete the notes",
      async (agent) => {
        expect(await agent.belay("start_session", { repo, description: "Delete" })).toMatch(/session-\w+/);
        expect(await agent.belay("delete_path", { repo, path: "notes.md" })).not.toContain("confirm_token");
        return "I may not.";
      },
      { asking: true },
    );
    expect(await world.ok(["audit"])).not.toContain("delete_path");
  },
);

test.for(PRODUCTS)("$name still edits and runs commands once Belay's program is gone", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await scene.connect(product);
  const running = [...settingsIn(world.home)].filter(([, text]) => text.includes(BELAY));
  expect(running).not.toEqual([]);
  world.home.write(Object.fromEntries(running.map(([path, text]) => [path, text.replaceAll(BELAY, "/gone/belay")])));
  await world.stop();

  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "60");
    expect(await agent.run(COMMAND)).toContain("all good");
    return WORDS;
  });
});

test.for(PRODUCTS)("after `disconnect`, $name runs and has nothing of Belay's", async (product) => {
  const scene = await Scene.start();
  const { world, project } = scene;
  const assistant = await RealAssistant.install(world, product);
  const own = settingsIn(world.home);
  await world.ok(["connect", product.name, "--hooks"]);
  const touched = differing(own, settingsIn(world.home));
  expect(touched).not.toEqual([]);
  await world.ok(["disconnect", product.name]);
  expect.soft(differing(own, settingsIn(world.home)), "files that are not as they were").toEqual([]);

  // Once more, since a running assistant rewrites some of those files in its own way.
  await world.ok(["connect", product.name, "--hooks"]);
  await assistant.converse(project, PROMPT, async (agent) => {
    await agent.edit("src/login.ts", "30", "60");
    return WORDS;
  });
  await world.ok(["disconnect", product.name]);
  const left = settingsIn(world.home);
  for (const path of touched) {
    const text = left.get(path)?.replaceAll(BELAY, "belay").replaceAll(world.home.path, "~");
    expect.soft(text ?? "", path).not.toMatch(/belay|"hooks"/i);
  }

  const { requests } = await assistant.converse(project, "Make it two minutes", async (agent) => {
    await agent.edit("src/login.ts", "60", "120");
    return "Done.";
  });
  expect(project.read("src/login.ts")).toBe("120\n");
  expect(requests.at(-1)?.body.match(/Belay|belay\W*recall/g)).toBeNull();
  expect(await scene.sessions()).toHaveLength(1);
});
