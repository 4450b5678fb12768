import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../clients/belay.ts";
import { App } from "./app.ts";
import { KEYS } from "./page.ts";

const repo = "api";

test("a restore is previewed, leaves unticked files alone, and can be undone", async () => {
  const { page, project, save } = await App.watching({ "a.txt": "first a\n", "b.txt": "first b\n" });
  await save({ "a.txt": "later a\n", "b.txt": "later b\n" });

  await page.click("Restore…");
  await page.shows("later a", "dialog .code-line.removed");
  await page.shows("first a", "dialog .code-line.added");
  await page.isAccessible();
  const scrolling = `return [...document.querySelectorAll(".scroll")]
    .filter((box) => getComputedStyle(box).overflowY === "auto").map((box) => !!box.closest("dialog"))`;
  expect(await page.run(scrolling), "no scrollbar shows through the dialog").toEqual([true]);
  await page.click("Include b.txt");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect([project.read("a.txt"), project.read("b.txt")]).toEqual(["first a\n", "later b\n"]);

  await page.click("Undo", ".toast");
  await page.shows("Undone");
  expect(project.read("a.txt")).toBe("later a\n");
});

test("undoing a session keeps the work that came after it", async () => {
  const lines = (first: string, last: string) => `${first}\n${"same\n".repeat(10)}${last}\n`;
  const { page, project, assistant, save } = await App.watching({ "a.txt": lines("top", "bottom") });
  const { facts } = await assistant.ok("start_session", { repo, description: "Shout the top line" });
  await save({ "a.txt": lines("TOP", "bottom"), "extra.txt": "made in the session\n" });
  await assistant.ok("checkpoint", { repo, title: "Use capitals" });
  await assistant.ok("end_session", { sessionId: facts.sessionId, outcome: "worked", notes: "It was easy." });
  await save({ "a.txt": lines("TOP", "my own ending") });

  await page.shows("Shout the top line worked helper", ".is-session");
  await page.click("Shout the top line");
  await page.shows("It was easy.");
  await page.isAccessible();
  await page.click("Undo session…");
  await page.click("Undo 2 files");
  await page.lacks("dialog");
  expect(project.read("a.txt")).toBe(lines("top", "my own ending"));
  expect(existsSync(project.at("extra.txt"))).toBe(false);
});

test("search finds code that is gone and a file that was deleted, and brings each back", async () => {
  const { page, project, save } = await App.watching({ "main.ts": "start();\n", "old/design.md": "# 設計\n" });
  await save({ "main.ts": "start();\nretryWithBackoff(3);\n" });
  rmSync(project.at("old/design.md"));
  await save({ "main.ts": "start();\n" });

  await page.fill("Search messages", "WithBackoff");
  await page.click("main.ts", "[aria-label=Code]");
  await page.shows("retryWithBackoff(3);", "[aria-label=Excerpt]");
  await page.isAccessible();
  await page.click("Restore…");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect(project.read("main.ts")).toContain("retryWithBackoff(3);");

  await page.fill("Search messages", "design");
  await page.click("deleted", "[aria-label=Files]");
  await expect.poll(() => page.texts("[role=treeitem]")).toHaveLength(2);
  await page.click("Restore old/design.md…");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect(project.read("old/design.md")).toBe("# 設計\n");
});

test("any two snapshots are compared, in words, side by side and as images", async () => {
  const { page, save } = await App.watching({ "limit.ts": "const limit = 5;\n" });
  const icon = (name: string) => readFileSync(join(ROOT, "icons", name));
  await save({ "logo.png": icon("32x32.png") });
  await save({ "limit.ts": "const limit = 30;\n" });
  await save({ "logo.png": icon("128x128.png") });

  await page.click("Add logo.png");
  await page.click("Compare…");
  await page.click("Edit logo.png");
  await page.click("Compare with this");
  await expect.poll(() => page.texts(".word")).toEqual(["5", "30"]);
  await expect.poll(() => page.texts(".hljs-keyword")).toEqual(["const", "const"]);
  const widths = "return [...document.querySelectorAll('.image-pair img')].map((image) => image.naturalWidth)";
  await expect.poll(() => page.run(widths)).toEqual([32, 128]);
  await page.click("Side by side");
  await expect.poll(() => page.texts(".code-pair")).toEqual(["1 - const limit = 5; 1 + const limit = 30;"]);
  await page.isAccessible();
});

test("the timeline works from the keyboard, and new saves do not move what is being read", async () => {
  const { page, save } = await App.watching({ "a.txt": "0\n" });
  for (let n = 0; n < 24; n++) await save({ [`file-${n}.txt`]: `${n}\n` });
  await save({ "a.txt": "1\n" });
  await save({ "a.txt": "2\n" });
  await page.shows("2 saves", "[role=tree]");

  await page.run("document.querySelector('[role=tree]').focus()");
  await page.press(KEYS.home, KEYS.right);
  await expect.poll(() => page.texts(".single")).toHaveLength(2);
  await page.press(KEYS.down);
  await expect.poll(() => page.texts(".code-line code")).toEqual(["1", "2"]);

  await page.run("document.querySelector('[role=tree]').scrollTop = 300");
  const place = `return [...document.querySelectorAll("[role=treeitem]")]
    .find((row) => row.textContent.includes("file-12.txt")).getBoundingClientRect().top`;
  await page.shows("file-12.txt", "[role=tree]");
  const before = await page.run(place);
  await save({ "newest.txt": "x\n" });
  await page.shows("New saves");
  expect(await page.run(place)).toBe(before);
  expect(await page.texts(".code-line code")).toEqual(["1", "2"]);
  await page.click("New saves");
  await page.shows("Add newest.txt", "[role=tree]");
});

test("filters narrow the timeline, and what is left out is one click away", async () => {
  const { page, assistant, save } = await App.watching({ "a.txt": "0\n" }, "", { GTK_THEME: "Adwaita:dark" });
  expect(await page.run("return matchMedia('(prefers-color-scheme: dark)').matches")).toBe(true);
  await save({ "mine.txt": "1\n", ".env": "KEY=1\n" });
  const { facts } = await assistant.ok("start_session", { repo, description: "Help out" });
  await save({ "theirs.txt": "2\n" });
  await assistant.ok("end_session", { sessionId: facts.sessionId });

  await page.click("Filters");
  await page.choose("Author", "helper");
  await expect.poll(() => page.texts(".subject")).toEqual(["Add theirs.txt"]);
  await page.isAccessible();
  await page.click("Remove the filter helper");
  await page.fill("File or folder", `mine.txt${KEYS.enter}`);
  await expect.poll(() => page.texts(".subject")).toEqual(["Add mine.txt"]);
  await page.click("Remove the filter mine.txt");

  // The chart's first bar is a day ago, when there was no history yet.
  await page.run("document.querySelector('[role=slider]').focus()");
  await page.press(...Array(47).fill(KEYS.left), KEYS.enter);
  await page.shows("No snapshots match");

  await page.click("1 left out");
  await page.shows(".env", ".repo-details li");
  await page.shows("secret", ".repo-details li");
  await page.fill("Git command", `log --format='%s!' -1${KEYS.enter}`);
  await page.shows("Add theirs.txt!", ".output");
  await page.isAccessible();
});
