import { rmSync } from "node:fs";
import { expect, test } from "vitest";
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
});
