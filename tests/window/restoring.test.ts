import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../clients/belay.ts";
import { App } from "./app.ts";

const lines = (last: string) => `${Array.from({ length: 10 }, (_, line) => `step(${line});\n`).join("")}${last}\n`;

test("of thousands of files, only the ticked one is restored, or copied into a new folder", async () => {
  const names = Array.from({ length: 3100 }, (_, number) => `many/${String(number).padStart(4, "0")}.txt`);
  const all = (text: string) => Object.fromEntries(names.map((name) => [name, text]));
  const { app, page, world, project, save } = await App.watching(all("old\n"));
  await save(all("new\n"));

  await page.click("First snapshot");
  await page.click("Restore…");
  await page.shows("Restore 3,100 files", "dialog button.primary");
  await page.click("Untick all");
  expect(await page.canUse("Into a new folder…")).toBe(false);
  await page.click("Include many/0001.txt");

  const copies = new Folder(world.home.at("copies"));
  await page.click("Into a new folder…");
  await app.desktop.pickFolder("Choose where to make the new folder", copies.path);
  await page.shows("Wrote 1 file", "dialog");
  expect(readdirSync(copies.at(`${readdirSync(copies.path)}/many`))).toEqual(["0001.txt"]);

  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect(names.filter((name) => project.read(name) === "old\n")).toEqual(["many/0001.txt"]);
});

test("a row's deleted files come back by themselves, and Undo shows the later work that it would take", async () => {
  const { page, project, save } = await App.watching({ "auth/a.ts": "a\n", "auth/b.ts": "b\n", "main.ts": "1\n" });
  renameSync(project.at("auth"), project.at("../auth"));
  await page.shows("Delete auth/a.ts and 1 more", "[role=tree]");
  await save({ "main.ts": "later work\n" });

  await page.click("Delete auth/a.ts");
  await page.shows("Delete auth/a.ts", ".changes-head");
  await page.click("Restore…");
  await page.click("Restore 2 files");
  await page.lacks("dialog");
  expect(["auth/a.ts", "auth/b.ts", "main.ts"].map((path) => project.read(path))).toEqual([
    "a\n",
    "b\n",
    "later work\n",
  ]);

  await save({ "auth/a.ts": "an hour's work\n" });
  await page.click("Undo", ".toast");
  await page.shows("later work in auth/a.ts", "dialog");
  await page.shows("an hour's work", "dialog .code-line.removed");
  await page.isAccessible();
  await page.click("Include auth/a.ts");
  await page.click("Undo 1 file");
  await page.lacks("dialog");
  expect([project.read("auth/a.ts"), existsSync(project.at("auth/b.ts"))]).toEqual(["an hour's work\n", false]);
});

test("an emptied file comes back by itself, and a deleted project with its last edit", async () => {
  const { page, world, project, save } = await App.watching({ "notes.md": "a day\n", "main.ts": "1\n", old: "old\n" });
  await save({ "notes.md": "" });
  await save({ "main.ts": "later work\n" });
  await page.click("Edit notes.md");
  await page.shows("Edit notes.md", ".changes-head");
  await page.click("Restore…");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect([project.read("notes.md"), project.read("main.ts")]).toEqual(["a day\n", "later work\n"]);

  await world.ok(["pause", "api"]);
  rmSync(project.at("old"));
  project.write({ "main.ts": "last work\n" });
  await world.ok(["resume", "api"]);
  await page.click("and 1 more", "[role=tree]");
  await page.shows("last work", ".code-line.added");
  renameSync(project.path, world.home.at("trash"));
  await page.shows("The folder is not there");
  await page.click("Restore…");
  await page.click("Restore 2 files");
  await page.lacks("dialog");
  expect([project.read("main.ts"), existsSync(project.at("old"))]).toEqual(["last work\n", false]);
});

test("search stops saying gone once the code is back, and a comparison with now says when it cannot see", async () => {
  const { page, project, save } = await App.watching({ "main.ts": "retryWithBackoff(3);\n" });
  await save({ "main.ts": "giveUp();\n" });
  await page.fill("Search messages", "WithBackoff");
  await page.shows("gone", "[aria-label=Code] .badge");
  await page.click("main.ts", "[aria-label=Code]");
  await page.click("Restore main.ts…");
  await page.click("Restore 1 file");
  await page.lacks("[aria-label=Code] .badge");
  expect(project.read("main.ts")).toBe("retryWithBackoff(3);\n");
  await expect.poll(async () => (await page.texts("[aria-label=Code], .changes-head")).join()).not.toContain("gone");

  await page.fill("Search messages", "");
  await page.click("Pause");
  await page.shows("Paused: saves are not recorded");
  project.write({ "main.ts": "unseen();\n" });
  await page.click("Restored main.ts", "[role=tree]");
  await page.click("Compare…");
  await page.click("Compare with now");
  await page.shows("paused", ".changes-lead");
  expect(await page.texts(".changes-lead .empty")).toEqual([]);
});

test("a file's history goes back through its renames, and so do a restore and a purge", async () => {
  const { page, world, project, save } = await App.watching({ "login.ts": lines("first"), "other.ts": "other\n" });
  await save({ "login.ts": lines("second") });
  await world.ok(["pause", "api"]);
  rmSync(project.at("login.ts"));
  project.write({ "auth.ts": lines("third") });
  await world.ok(["resume", "api"]);

  await page.click("Rename login.ts to auth.ts");
  await page.click("History of auth.ts");
  const rows = ["Rename login.ts to auth.ts", "Edit login.ts", "First snapshot"];
  await expect.poll(() => page.texts(".subject")).toEqual(rows);
  await page.click("Edit login.ts");
  await page.shows("first", ".code-line.removed");
  await page.click("Restore…");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect([project.read("auth.ts"), existsSync(project.at("login.ts"))]).toEqual([lines("second"), false]);

  await page.click("About api");
  await page.click("Purge a path…");
  await page.fill("File or folder", "auth.ts");
  await page.shows("login.ts", "dialog .notice");
  await page.isAccessible();
  await page.click("Purge for good");
  await page.shows("Purged auth.ts");
  expect(await world.ok(["git", "api", "log", "--all", "-p"])).not.toContain("step(1)");
});

test("a name that is not UTF-8 is restored, and so is a project whose folder is gone", async () => {
  const { page, project } = await App.watching({ "a.txt": "a\n" });
  const odd = Buffer.concat([Buffer.from(project.at("caf")), Buffer.from([0xe9]), Buffer.from(".txt")]);
  writeFileSync(odd, "menu\n");
  await page.shows("Add caf", "[role=tree]");
  rmSync(odd);
  await page.click("Delete caf");
  await page.click("Restore caf");
  await page.click("Restore 1 file");
  await page.lacks("dialog");
  expect(readFileSync(odd, "utf8")).toBe("menu\n");

  await page.click("Restored caf", "[role=tree]");
  rmSync(project.path, { recursive: true });
  await page.shows("The folder is not there");
  await page.click("Restore…");
  await page.shows("is gone, and this makes it again", "dialog");
  await page.click("Restore 2 files");
  await page.lacks("dialog");
  expect([project.read("a.txt"), readFileSync(odd, "utf8")]).toEqual(["a\n", "menu\n"]);
});

test("removing a repository with its history names its worktrees, and leaves no prompt behind", async () => {
  const { page, world, project, assistant, save } = await App.watching({ "a.txt": "a\n" });
  world.git(project.path, "worktree", "add", "--quiet", world.home.at("code/api-fix"));
  await page.shows("api-fix", "nav");
  const { facts } = await assistant.ok("start_session", { repo: "api", description: "Hide the losses" });
  await save({ "a.txt": "b\n" });
  await assistant.ok("end_session", { sessionId: facts.sessionId });
  await world.ok(["undo", "api", "--yes"]);
  expect(await world.ok(["audit", "--json"])).toContain("Hide the losses");

  await page.click("About api");
  await page.click("Remove…");
  await page.click("Also delete its history");
  await page.shows("api-fix", "dialog .notice");
  await page.isAccessible();
  await page.click("Remove and delete history");
  await page.lacks("dialog");
  await expect.poll(() => world.repos()).toEqual([]);
  for (const file of ["belay.db", "belay.backup.db"]) {
    await expect.poll(() => world.store.read(file).includes("Hide the losses")).toBe(false);
  }
});
