// Assistants, Settings and Activity do what they say, and say what is so.
import { expect, test } from "vitest";
import { App, MAIN_TITLE } from "./app.ts";

const repo = "api";

test("a double click connects one assistant, Repair keeps its rights, and an idle Save changes nothing", async () => {
  const { app, page, world, assistant } = await App.watching({ "a.txt": "one\n" });
  world.home.write({ ".claude/settings.json": "{}", ".cursor/mcp.json": "{}", ".gemini/settings.json": "{}" });
  const clients = async () => (await world.json<{ clients: { name: string }[] }>(["client", "list"])).clients;
  await page.click("Assistants");
  await page.doubleClick("Connect", () => page.shows("Disconnect"), "[aria-label='Claude Code']");

  await page.click("Change…", "[aria-label=claude-code]");
  await page.choose("Mode", "Read-only");
  await page.click("Every repository");
  await page.click("Save");
  await page.lacks("dialog");
  const narrow = [{ name: "claude-code", mode: "read-only", repos: [repo] }, { name: "helper" }];
  expect(await clients()).toMatchObject(narrow);
  await page.click("Revoke…", "[aria-label=claude-code]");
  await page.click("Revoke");
  await page.shows("Its token is revoked");
  await page.click("Settings");
  await page.click("Check and repair");
  await page.shows("Repair, under Assistants, mends it");
  await page.click("Assistants");
  await page.click("Repair");
  await expect.poll(clients).toMatchObject(narrow);

  await assistant.request("write_file", { repo, path: "b.txt", content: "1\n" });
  const prompt = await app.prompt();
  await prompt.choose("How long to allow it", "15 minutes");
  await prompt.click("Approve");
  await app.untilPromptCloses();
  const waiting = await assistant.request("delete_path", { repo, path: "a.txt" });
  await (await app.prompt()).click("Decide later");
  await page.click("Change…", "[aria-label=helper]");
  await page.click("Save");
  await page.lacks("dialog");
  expect((await assistant.call("delete_path", waiting)).facts.status).toBe("pending");
  expect(await world.ok(["grants"])).toContain("may edit files");
});

test("a list keeps its comments, unsaved settings outlast another screen, and an error fits the save bar", async () => {
  const list = (lines: string) =>
    `[projects]\nallowed_commands = [\n  "git", # always\n${lines}  "npm", # the web\n]\n`;
  const { app, page, world } = await App.watching({ "a.txt": "one\n" }, list('  "python3", # scripts\n'));
  await app.desktop.run("xdotool", "windowsize", await app.desktop.window(MAIN_TITLE), "800", "600");
  await expect.poll(() => page.run("return innerWidth")).toBe(800);
  await page.click("Settings");
  await page.fill("Allowed commands", "git\nnpm");
  await page.click("Activity");
  await page.shows("unsaved", "nav");
  await page.click("Settings");
  await page.shows("1 unsaved change");
  await page.run("window.isOld = true; location.reload()");
  await expect.poll(() => page.run("return window.isOld ?? false")).toBe(false);
  await page.shows("1 unsaved change");

  const sound = world.store.read("config.toml");
  world.store.write({ "config.toml": `${sound}[a-table-that-belay-does-not-know]\n` });
  await page.click("Save");
  await page.shows("a-table-that", ".save-bar [role=alert]");
  const heightOf = (selector: string) => page.run("return document.querySelector(arguments[0]).offsetHeight", selector);
  expect(await heightOf(".save-bar [role=status]")).toBeLessThan(30);
  await page.isAccessible();

  world.store.write({ "config.toml": sound });
  await page.click("Save");
  await page.shows("Saved.");
  expect(world.store.read("config.toml")).toContain(list(""));
  await page.lacks("nav .badge");
});

test("Activity counts every call as it comes, and an approved edit is not drawn as the person's", async () => {
  const { app, page, assistant } = await App.watching({ "a.txt": "one\n" });
  await page.click("Activity");
  await page.shows("No assistant has called yet");
  await assistant.ok("list_repos");
  await assistant.call("read_file", { repo, path: "missing.txt" });
  const write = await assistant.request("write_file", { repo, path: "b.txt", content: "1\n" });
  await page.shows("Calls by assistants 3", ".totals");
  await (await app.prompt()).click("Approve");
  await expect.poll(async () => (await assistant.redeem("write_file", write)).facts.status).toBe("done");
  await page.shows("Snapshots 2", ".totals");
  const shares = "return [...document.querySelectorAll('.bars div div div')].map((bar) => bar.style.height)";
  await expect.poll(() => page.run(shares)).toContain("50%");
});

test("a failure is told in words for the window, and names keep their case", async () => {
  const { page, world, save } = await App.watching({ "a.txt": "one\n" });
  const alert = async (text: string, within: string) => {
    await page.shows(text, `${within} [role=alert]`);
    expect((await page.texts(`${within} [role=alert]`)).join()).not.toMatch(/`|os error|[Tt]he person/);
  };
  await save({ "a.txt": "two\n" });
  await world.ok(["pause"]);
  await page.click("Restore…");
  await alert("Recording is paused It has to be resumed first.", "dialog");
  await page.click("Cancel");

  await page.click("Add repository");
  await page.fill("The folder's full path", "src/auth");
  await page.click("Add");
  await alert("src/auth", "dialog");
  await page.click("Close");

  await page.click("Settings");
  await page.click("Import from ShadowGit");
  await alert("No such file or directory", "main");
});
