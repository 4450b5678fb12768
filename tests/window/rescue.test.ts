import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Conversation } from "../clients/conversation.ts";
import { App } from "./app.ts";

test("a loss is marked in the timeline, and its rescue is previewed without its content", async () => {
  const { app, page, world, project } = await App.watching({ ".gitignore": "notes/\n", "a.txt": "a\n" });
  await app.desktop.startNotifications();
  project.write({ ".env": "KEY=sk_live\n", "notes/plan.md": "ship on friday\n" });
  await world.ok(["rescue", "api"]);
  for (const path of [".env", "notes"]) rmSync(project.at(path), { recursive: true });

  await page.shows("Lost: .env and notes/plan.md", ".is-loss");
  await page.isAccessible();
  await page.click("Rescue…");
  await page.shows("notes/plan.md", "dialog");
  expect((await page.texts("dialog")).join()).not.toMatch(/sk_live|on friday/);
  await page.isAccessible();
  await page.click("Cancel");

  await expect.poll(() => app.desktop.notificationsShown()).toBe(1);
  await app.desktop.run("dunstctl", "action");
  await page.click("Include notes/plan.md");
  await page.click("Rescue 1 item");
  await page.lacks("dialog");
  expect(project.read(".env")).toBe("KEY=sk_live\n");
  await page.shows("Lost: notes/plan.md", ".is-loss");
  await page.click("Dismiss", ".notice");
  await page.lacks(".is-loss");

  expect(await page.texts(".toast p")).toEqual(["Brought back .env."]);
  await page.click("Undo", ".toast");
  await page.click("Undo 1 item");
  await page.shows("Removed .env", ".toast");
  expect(existsSync(project.at(".env"))).toBe(false);
});

test("the toast of an undo that also rescued takes back both parts", async () => {
  const { page, world, project } = await App.watching({ "a.txt": "one\n" });
  project.write({ ".env": "KEY=1\n" });
  const talk = new Conversation(world, project);
  await talk.asked("Clean up");
  await talk.edits("a.txt", "one", "two");
  const ends = await talk.beginsTests("passed");
  rmSync(project.at(".env"));
  await ends();
  await talk.says("Cleaned.");

  await page.click("Cleaned.");
  await page.click("Undo turn…");
  await page.click("Undo 2 files");
  await page.shows("Brought back .env", ".toast");
  await page.click("Undo the rescue");
  await page.click("Undo 1 item");
  await page.shows("Removed .env", ".toast");
  await page.click("Undo", ".toast");
  await page.shows("The recorded files are as they were", ".toast");
  expect([project.read("a.txt"), existsSync(project.at(".env"))]).toEqual(["two\n", false]);
});
