import { cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../clients/belay.ts";
import { App } from "./app.ts";

test("the second copy's age shows in the settings, and a banner says when it is overdue", async () => {
  const { page, world } = await App.watching({ "a.txt": "a\n" }, "poll_seconds = 1\n");
  const disk = world.home.at("disk");
  await page.click("Settings");
  await page.shows("There is none");
  await page.fill("Back up every hour to", disk);
  await page.click("Save");
  await page.shows("not made yet overdue", ".second-copy");
  await page.shows("has not been made: the folder is not there", "[role=alert]");
  await page.isAccessible();

  renameSync(new Folder(world.home.at("plugged in")).path, disk);
  await page.shows("made just now", ".second-copy");
  await page.lacks("[role=alert]");
  expect(await page.texts(".second-copy")).toEqual([expect.not.stringContaining("overdue")]);

  const copy = `${disk}/${readdirSync(disk)}`;
  rmSync(copy, { recursive: true });
  await page.click("Back up now");
  await expect.poll(() => existsSync(`${copy}/belay.db`)).toBe(true);
});

test("a folder that only looks like one that is gone is relinked on a click", async () => {
  const { page, world, project, save } = await App.watching({ "a.txt": "first\n" }, "poll_seconds = 1\n");
  await save({ "b.txt": "second\n" });
  const elsewhere = world.home.at("work/shop");
  cpSync(project.path, elsewhere, { recursive: true });
  renameSync(project.path, new Folder(world.home.at("bin/deep")).at("api"));
  await page.shows("If api was moved");
  expect(await world.ok(["add", elsewhere])).toContain(`belay relink api ${elsewhere}`);

  await page.click("shop", "nav");
  await page.shows("looks like it");
  await page.isAccessible();
  await page.click("Relink");
  await expect.poll(() => world.repos()).toMatchObject([{ name: "api", path: elsewhere, state: "watching" }]);
  await page.shows("Add b.txt", "[role=tree]");
  await expect.poll(async () => (await page.texts("body")).join()).not.toContain("looks like it");
});

test("a move that was followed is told, whatever the folder is called", async () => {
  const { page, project } = await App.watching({ "a.txt": "first\n" }, "poll_seconds = 1\n");
  renameSync(project.path, `${project.path}_old_copy`);
  await page.shows("_old_copy, and its history has followed.", ".notice");
});
