import { expect, test } from "vitest";
import { App } from "./app.ts";

test("past conversations are imported on a click, and found with nothing to undo", async () => {
  const { page, world, project } = await App.watching({ "login.ts": "60\n" });
  const edit = { type: "tool_use", id: "t", name: "Edit", input: { file_path: project.at("login.ts") } };
  const messages = [
    ["user", "Fix the login timeout"],
    ["assistant", [edit]],
    ["user", [{ type: "tool_result", tool_use_id: "t" }]],
    ["assistant", "Raised it to a minute."],
  ];
  const lines = messages.map(([type, content], at) => {
    const timestamp = `2026-03-14T09:00:0${at}Z`;
    return `${JSON.stringify({ type, sessionId: "one", cwd: project.path, timestamp, message: { content } })}\n`;
  });
  world.home.write({ ".claude/projects/api/one.jsonl": lines.join(""), ".claude/projects/api/torn.jsonl": "{]\n" });

  await page.click("Assistants");
  await page.shows("Past conversations");
  expect(await world.ok(["sessions", "api"])).toContain("No sessions yet");
  await page.click("Import conversations");
  await page.shows("api · Claude Code: 1 conversation imported");
  await page.shows("torn.jsonl · skipped: it is damaged");
  await page.isAccessible();
  await page.click("Import conversations");
  await page.shows("1 conversation imported before");

  await page.click("api", "nav");
  await page.fill("Search", "timeout");
  await page.click("Fix the login timeout");
  await page.shows("has no snapshots");
  await page.shows("Raised it to a minute.");
  await page.shows("Edited login.ts");
  expect(await page.canUse("Undo")).toBe(false);
  await page.isAccessible();
});
