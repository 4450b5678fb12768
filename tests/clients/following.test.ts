import { cpSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { World } from "./belay.ts";
import { Conversation } from "./conversation.ts";

test("a backup comes back on a new machine, where the project lies elsewhere", async () => {
  const [old, project] = await World.watching("shop", { "pay.js": "charge(30)\n" });
  const conversation = new Conversation(old, project);
  await conversation.asked("Raise the price");
  await conversation.edits("pay.js", "30", "45");
  await conversation.ends();
  expect(await old.ok(["backup", "disk"])).toMatch(/disk.belay-\w+ is up to date.*on the same disk/s);
  expect(await old.ok(["status"])).toMatch(/Second copy in .*disk: as of/);

  const world = await new World().serve();
  const arrived = world.home.at("work/shop");
  cpSync(project.path, arrived, { recursive: true });
  await old.stop();
  rmSync(project.path, { recursive: true });
  expect(await world.fails(["import", "backup", "work"])).toContain("holds no finished backup");
  expect(await world.ok(["import", "backup", old.home.at("disk")])).toContain("`belay relink shop PATH`");
  await expect.poll(() => world.ok(["status"])).toContain("if it was moved, `belay relink shop PATH`");
  expect(await world.ok(["relink", "shop", "work/shop"])).toContain("watching");
  expect(await world.ok(["why", "pay.js:1"], { cwd: arrived })).toContain("Raise the price");
  await world.ok(["undo", "--turn", "--yes"], { cwd: arrived });
  expect(world.home.read("work/shop/pay.js")).toBe("charge(30)\n");
});

test("a command in a renamed folder finds its history", async () => {
  const [world, project] = await World.watching("shop", { "pay.js": "charge(30)\n" });
  const renamed = world.home.at("store");
  renameSync(project.path, renamed);
  expect(await world.ok(["log"], { cwd: renamed })).toContain("First snapshot");
  expect(await world.ok(["status"])).toContain(`shop was moved from ${project.path} to ${renamed}`);
});
