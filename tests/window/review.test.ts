import { chmodSync, existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Conversation } from "../clients/conversation.ts";
import { App, MAIN_TITLE } from "./app.ts";
import { KEYS } from "./page.ts";

/** Thirty numbered lines, but for these. */
const numbered = (changed: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, at) => `${changed[at + 1] ?? `line ${at + 1}`}\n`).join("");

const LOUD = { 5: "FIVE", 25: "TWENTY-FIVE" };

/** One turn that passed its tests, and after it an edit of the person's in the same file. */
async function afterOneTurn() {
  const watching = await App.watching({ "a.txt": numbered(), "b.txt": "b\n" });
  const talk = new Conversation(watching.world, watching.project);
  await talk.asked("Shout two lines");
  await talk.edits("a.txt", "line 5", "FIVE");
  await talk.edits("a.txt", "line 25", "TWENTY-FIVE");
  await talk.writes("new.txt", "new\n");
  await talk.sees("passed");
  await talk.says("Both are loud now.");
  await watching.save({ "a.txt": numbered({ ...LOUD, 15: "mine" }) });
  const applies = async (button: string) => {
    await watching.page.click(button, "dialog");
    await watching.page.lacks("dialog");
  };
  return { ...watching, talk, applies };
}

test("a session's card lists its turns, and a turn, a file or a hunk can be taken back", async () => {
  const { page, project, talk, applies } = await afterOneTurn();
  await talk.asked("Break it");
  await page.shows("running", ".is-turn");
  await page.click("Break it");
  await talk.edits("b.txt", "b", "broken");
  await page.shows("broken", ".code-line.added");
  await talk.sees("failed");
  await talk.says("It is broken.");
  await expect
    .poll(() => page.texts(".in-card"))
    .toEqual([
      expect.stringMatching(/^Shout two lines open claude-code/),
      expect.stringMatching(/Break it It is broken\. Turn 2 · 1 file · npm test failed · 2 hints$/),
      expect.stringMatching(/Edit a\.txt .* You$/),
      expect.stringMatching(/Shout two lines Both are loud now\. Turn 1 · 2 files · npm test passed$/),
    ]);
  await page.isAccessible();
  await page.click("Undo turn…");
  await applies("Undo 1 file");
  expect(project.read("b.txt")).toBe("b\n");

  await page.click("Both are loud now.");
  await expect.poll(() => page.texts(".code-line.added code")).toEqual(["FIVE", "TWENTY-FIVE", "new"]);
  await page.click("Take back the change near line 22 of a.txt…");
  await expect.poll(() => page.texts("dialog .code-line.removed code")).toEqual(["TWENTY-FIVE"]);
  project.write({ "a.txt": numbered({ ...LOUD, 15: "mine again" }) });
  await page.click("Undo 1 file");
  await page.click("Preview again");
  await applies("Undo 1 file");
  expect(project.read("a.txt")).toBe(numbered({ 5: "FIVE", 15: "mine again" }));

  await page.click("Take back new.txt…");
  await applies("Undo 1 file");
  expect([existsSync(project.at("new.txt")), project.read("a.txt").includes("FIVE")]).toEqual([false, true]);

  await page.click("Go back to before this turn…");
  await page.shows("mine again", "dialog .code-line.removed");
  await applies("Restore 1 file");
  expect(project.read("a.txt")).toBe(numbered());
});

test("a line's number says why it is there, and a turn shows what it was told unasked", async () => {
  const { page, talk, save } = await afterOneTurn();
  await talk.asked("Shout another");
  await talk.edits("a.txt", "line 9", "NINE");
  // The turn's diff leaves this out, so its lines' numbers are not the file's.
  await save({ "a.txt": `above\n${numbered({ ...LOUD, 9: "NINE", 15: "mine" })}` });
  await talk.says("Nine is loud.");

  await page.click("Nine is loud.");
  await page.click("Belay told it what had changed since its last turn");
  await page.shows("the person changed a.txt", ".hint");
  await page.click("Why line 10 of a.txt?");
  for (const fact of ["Written by claude-code", "Shout another", "Nine is loud.", "line 9"]) {
    await page.shows(fact, "dialog");
  }
  await page.isAccessible();
  await page.click("Close", "dialog");

  await page.click("Undo turn…");
  await page.click("Why the removed line 10 of a.txt?", "dialog");
  await page.shows("Shout another", ".why");
  await page.press(KEYS.escape);
  await page.lacks(".why");
  expect(await page.texts("dialog .added button")).toEqual([]);
  await page.click("Cancel", "dialog");

  await page.fill("Search messages", "TWENTY");
  await page.click("a.txt", "[aria-label=Code]");
  await page.click("Why line 26 of this excerpt?");
  await page.shows("Shout two lines", ".why");
});

test("Commit… takes a turn's lines through the project's hook, and leaves the person's work where it was", async () => {
  const { page, world, project, save, applies } = await afterOneTurn();
  const git = (...args: string[]) => world.git(project.path, ...args);
  await save({ "b.txt": "staged\n" });
  git("add", "b.txt");
  const hook = ".git/hooks/commit-msg";
  project.write({ [hook]: '#!/bin/sh\ngrep -q "^feat:" "$1" || { echo "Start with feat:"; exit 1; }\n' });
  chmodSync(project.at(hook), 0o755);

  await page.click("Both are loud now.");
  await page.click("Commit…");
  await expect.poll(() => page.texts("dialog .code-line.added code")).toEqual(["FIVE", "TWENTY-FIVE", "new"]);
  expect(await page.run("return document.querySelector('textarea').value")).toBe(
    "Shout two lines\n\nBoth are loud now.",
  );
  await page.isAccessible();
  await page.click("Commit 2 files");
  await page.shows("Start with feat:", "dialog");
  await page.fill("The commit's message", "feat: shout");
  await applies("Commit 2 files");
  await page.shows("feat: shout", ".toast");
  expect([git("log", "-1", "--format=%B").trim(), git("show", "HEAD:a.txt")]).toEqual(["feat: shout", numbered(LOUD)]);
  expect(git("status", "--porcelain")).toBe(" M a.txt\nM  b.txt\n");

  await page.click("open", "[role=tree]");
  await page.click("Commit…");
  await page.shows("None of this session's changes is left to commit.", "dialog");
});

test("the person is told when a hook changes what their Commit… holds", async () => {
  const { page, project, applies } = await afterOneTurn();
  project.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho stamp > stamp.txt && git add stamp.txt\n" });
  chmodSync(project.at(".git/hooks/pre-commit"), 0o755);
  await page.click("Both are loud now.");
  await page.click("Commit…");
  await applies("Commit 2 files");
  await page.shows("stamp.txt", ".toast");
});

test("Commit… on a session takes all its turns", async () => {
  const { page, world, project, talk, applies } = await afterOneTurn();
  await talk.asked("And the other");
  await talk.edits("b.txt", "b", "B");
  await talk.says("That too.");
  await page.click("open", "[role=tree]");
  await page.click("Commit…");
  await applies("Commit 3 files");
  const committed = ["a.txt", "b.txt"].map((path) => world.git(project.path, "show", `HEAD:${path}`));
  expect(committed).toEqual([numbered(LOUD), "B\n"]);
});

test("a file that a turn wrote anew and then deleted is one rename, in its diff and in its history", async () => {
  const { page, project, talk } = await afterOneTurn();
  await talk.asked("Rename it");
  await talk.writes("c.txt", numbered({ ...LOUD, 15: "mine", 30: "last" }));
  const ends = await talk.beginsTests("passed");
  rmSync(project.at("a.txt"));
  await ends();
  await talk.says("It has moved.");

  await page.click("It has moved.");
  await expect.poll(() => page.texts(".code-line.added code")).toEqual(["last"]);
  await page.click("History of c.txt");
  await page.shows("First snapshot", "[role=tree]");

  await page.click("About api");
  await page.click("Purge a path…");
  await page.fill("File or folder", "c.txt");
  await page.shows("stay unless you purge that too: a.txt", "dialog .notice");
});

test("runs are marked on the chart, and a failure leads back to the last pass", async () => {
  const { page, project, talk, applies } = await afterOneTurn();
  await talk.asked("Break it");
  await talk.edits("b.txt", "b", "broken");
  await talk.sees("failed");
  await talk.says("It is broken.");
  for (const mark of ["passed", "failed"]) await expect.poll(() => page.texts(`.run-marks .${mark}`)).toHaveLength(1);

  await page.click("Back to last pass…", "[aria-label=History]");
  await page.click("Cancel", "dialog");
  await page.click("It is broken.");
  await page.click("Back to last pass…", "[aria-label=Details]");
  await page.click("Include a.txt");
  await applies("Restore 1 file");
  expect([project.read("a.txt"), project.read("b.txt")]).toEqual([numbered({ ...LOUD, 15: "mine" }), "b\n"]);
});

test("new rows wait above the pointer, a restore keeps its own row, and Compare fits the smallest window", async () => {
  const { app, page, world, save } = await App.watching({ "a.txt": "0\n" });
  await save({ "a.txt": "1\n" });
  await page.click("Edit a.txt");
  const place = "return document.querySelector('[aria-selected=true]').getBoundingClientRect().top";
  const before = await page.run<number>(place);
  await save({ "b.txt": "new\n" });
  await page.shows("New saves");
  expect(await page.run(place)).toBe(before);
  await page.click("Compare…");
  await expect.poll(() => page.run(place), { message: "they come once the pointer has left" }).toBeGreaterThan(before);

  await app.desktop.run("xdotool", "windowsize", await app.desktop.window(MAIN_TITLE), "800", "600");
  await expect.poll(() => page.run("return innerWidth")).toBe(800);
  const banner = "return document.querySelector('.detail-column .banners p').getBoundingClientRect().width";
  expect(await page.run(banner)).toBeGreaterThan(200);

  // Saves are now gathered in groups, as they are by default.
  world.store.write({
    "config.toml": world.store.read("config.toml").replace("group_seconds = 0", "group_seconds = 600"),
  });
  await save({ "a.txt": "2\n" });
  await world.ok(["restore", "api", "--at", "HEAD~1", "--yes"]);
  await save({ "a.txt": "3\n" });
  await world.ok(["git", "api", "log", "-1"]);
  await save({ "c.txt": "last\n" });
  await page.shows("You · Restore", "[role=tree]");
});
