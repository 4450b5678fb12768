import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Assistant } from "../clients/mcp.ts";
import { App, BELAY_APP, newWorld, occupyPort, untilServing } from "./app.ts";
import { Desktop } from "./desktop.ts";

test("the first run records a folder of projects, connects an assistant, and starts at login", async () => {
  const world = newWorld();
  world.project("api", { "a.txt": "a\n" });
  world.project("web", { "b.txt": "b\n" });
  world.home.write({ ".claude.json": "{}\n", ".claude/settings.json": "{}\n" });
  const { main: page, desktop } = await App.open(await Desktop.start(world));
  await page.shows("Welcome to Belay");
  await page.isAccessible();

  await page.fill("The folder's full path", world.home.at("missing"));
  await page.click("Add");
  await page.shows("missing", "[role=alert]");

  await page.click("It holds several projects");
  await page.fill("The folder's full path", "~/coed");
  await page.click("Add");
  await page.shows("coed does not exist", "[role=alert]");
  expect(world.store.read("config.toml")).not.toContain("coed");

  await page.click("Choose…");
  await desktop.pickFolder("Choose a folder to record", world.home.at("code"));
  await expect.poll(() => page.run("return document.querySelector('input').value")).toBe(world.home.at("code"));
  await page.click("Add");
  await expect.poll(() => page.texts("[aria-label=Repositories] .badge")).toEqual(["watching", "watching"]);

  await page.click("Connect", "[aria-label='Claude Code']");
  await page.shows("Waiting for its first call");
  await page.shows("hooks not heard yet");
  expect(world.home.read(".claude/settings.json")).toContain("hook claude-code");
  const { url, headers } = JSON.parse(world.home.read(".claude.json")).mcpServers.belay;
  const token = headers.Authorization.replace("Bearer ", "");
  await (await Assistant.connect(world, { name: "claude-code", url, token })).ok("list_repos");
  await page.shows("Last call today");
  const start = { hook_event_name: "SessionStart", session_id: "one", cwd: world.home.path };
  await world.ok(["hook", "claude-code"], { input: JSON.stringify(start) });
  await page.shows("hooks last heard today");
  await page.isAccessible();

  await page.click("Open the timeline");
  await page.shows("+1", "[role=tree]");
  await page.isAccessible();
  expect(world.home.read(".config/autostart/Belay.desktop")).toContain(`Exec=${BELAY_APP} --hidden`);
  await page.click("Settings");
  await page.click("Start at login");
  await expect.poll(() => existsSync(world.home.at(".config/autostart/Belay.desktop"))).toBe(false);
});

test("settings are checked as they are typed, keep the file's comments, and apply at once", async () => {
  const { app, page, world, assistant } = await App.watching({ "private.txt": "a\n" }, "# My own note\n");
  await page.click("Settings");
  await page.shows("api", ".disk-use");
  await page.fill("Polling interval", "soon");
  await page.shows("must be a whole number", "[role=alert]");
  await page.fill("Polling interval", "0");
  await page.shows("must be from 1", "[role=alert]");
  expect(await page.canUse("Save")).toBe(false);
  await page.isAccessible();

  await page.fill("Polling interval", "9");
  await page.fill("Never record", "private.txt");
  await page.click("Save");
  await page.shows("Saved.");
  const saved = world.store.read("config.toml");
  expect(saved).toContain("# My own note");
  expect(saved).toContain("poll_seconds = 9");
  expect((await assistant.call("read_file", { repo: "api", path: "private.txt" })).isError).toBe(true);

  world.store.write({ "config.toml": `${saved}\n[projects]\nallowed_commands = ["true"]\n` });
  const prompt = await app.prompt();
  const run = () => assistant.call("run_command", { repo: "api", command: "true" });
  expect((await run()).facts.status).toBe("refused");
  await prompt.click("Approve");
  await expect.poll(() => page.run("return document.querySelector('[name$=allowed_commands]').value")).toBe("true");
  expect((await run()).facts.status).toBe("pending");

  world.store.write({ "config.toml": "[history]\nsetle_ms = 1\n" });
  await page.shows("setle_ms", ".banners");
});

test("the window says why the engine cannot start, and starts it once it can", async () => {
  const world = await newWorld().serve();
  const { main: page } = await App.open(await Desktop.start(world));
  await page.shows("Belay could not start");
  await page.shows("already", "[role=alert]");
  await page.isAccessible();
  await world.stop();
  await page.click("Try again");
  await page.shows("Welcome to Belay");
  await untilServing(world);
});

test("with its port taken, Belay says so and records all the same", async () => {
  const [port, holder] = await occupyPort();
  const world = newWorld("", port);
  const { main: page } = await App.open(await Desktop.start(world));
  await page.shows(String(port), "[role=alert]");
  world.project("api", { "a.txt": "a\n" });
  await page.fill("The folder's full path", "~/code/api");
  await page.click("Add");
  await page.shows("watching", "[aria-label=Repositories]");

  await once(holder.close(), "close");
  await page.click("Try again");
  await page.lacks("[role=alert]");
  await page.click("Open the timeline");
  await page.shows(`127.0.0.1:${port}/mcp`, ".address");
});

test("every screen fits 800 by 600, with long paths and CJK text", async () => {
  const path = `${"とても長いフォルダの名前/".repeat(6)}${"long-name-".repeat(12)}.ts`;
  const { app, page, assistant, save } = await App.watching({ "a.txt": "a\n" });
  await app.desktop.run("xdotool", "windowsize", await app.desktop.window("Belay"), "800", "600");
  await expect.poll(() => page.run("return [innerWidth, innerHeight]")).toEqual([800, 600]);
  await assistant.ok("start_session", { repo: "api", description: "修复登录超时的问题".repeat(12) });
  await save({ [path]: `const 挨拶 = "${"こんにちは".repeat(60)}";\n` });
  await assistant.request("delete_path", { repo: "api", path });
  await (await app.prompt()).click("Decide later");
  await page.click("long-name-");

  const sticksOut = `return [...document.querySelectorAll("main, .scroll, header, .row, .box")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1 || box.getBoundingClientRect().right > innerWidth + 1)
    .map((box) => box.outerHTML.slice(0, 200))`;
  const screens = {
    api: "こんにちは",
    Approvals: "こんにちは",
    Activity: "requested",
    Assistants: "helper",
    Settings: "Upkeep",
  };
  for (const [screen, text] of Object.entries(screens)) {
    await page.click(screen, "nav");
    await page.shows(text, "main");
    expect(await page.run(sticksOut), screen).toEqual([]);
  }
});
