import { once } from "node:events";
import { existsSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { Assistant } from "../clients/mcp.ts";
import { BELAY_APP, MAIN_TITLE, newWorld, PROMPT_TITLE, untilServing } from "./app.ts";
import { Desktop } from "./desktop.ts";
import { Tray } from "./tray.ts";

/** The app as login starts it, watching `api` and `web`. */
async function inTray(config = "") {
  const world = newWorld(config);
  const desktop = await Desktop.start(world);
  await Promise.all([desktop.startPanel(), desktop.startNotifications()]);
  const app = desktop.spawn(BELAY_APP, ["--hidden"]);
  await untilServing(world);
  const api = world.project("api", { "a.txt": "a\n" });
  await world.ok(["add", api.path]);
  await world.ok(["add", world.project("web", { "b.txt": "b\n" }).path]);
  const tray = await Tray.find(desktop);
  await expect.poll(() => tray.labels()).toEqual(expect.arrayContaining(["api (watching)", "web (watching)"]));
  const states = async () => (await world.repos()).map((repo) => repo.state);
  return { world, desktop, app, api, tray, states };
}

test("the tray pauses, resumes, switches Start at login, adds a folder and copies the address", async () => {
  const { world, desktop, api, tray, states } = await inTray();
  expect(await desktop.windows(MAIN_TITLE)).toEqual([]);
  const watching = await tray.icon();
  const history = (await world.repos())[0]?.git_dir ?? "";

  await tray.click("Pause watching");
  await expect.poll(states).toEqual(["paused", "paused"]);
  await expect.poll(() => tray.icon()).not.toBe(watching);
  api.write({ "a.txt": "while paused\n" });
  expect(await world.ok(["git", "api", "show", "now:a.txt"])).toBe("a\n");
  await tray.click("Resume watching");
  await expect.poll(() => world.git(history, "show", "now:a.txt")).toBe("while paused\n");

  await tray.click("Pause", "web (watching)");
  await expect.poll(states).toEqual(["watching", "paused"]);
  await expect.poll(() => tray.labels()).toContain("Watching 1 of 2 repositories");
  expect(await tray.icon()).toBe(watching);

  const entry = world.home.at(".config/autostart/Belay.desktop");
  await tray.click("Start at login");
  await expect.poll(() => existsSync(entry)).toBe(true);
  await tray.click("Start at login ✓");
  await expect.poll(() => existsSync(entry)).toBe(false);

  await tray.click("Add repository…");
  await desktop.pickFolder("Add a repository", world.project("zine", { "c.txt": "c\n" }).path);
  await expect.poll(states).toEqual(["watching", "paused", "watching"]);
  await desktop.window(MAIN_TITLE);

  await tray.click("Copy MCP address");
  const { url } = await world.json<{ url: string }>(["status"]);
  await expect.poll(() => desktop.run("xclip", "-out", "-selection", "clipboard")).toBe(url);
});

test("a request marks the tray, notifies and prompts; a failure notifies once", async () => {
  const { world, desktop, api, tray, states } = await inTray("poll_seconds = 1\n");
  const icons = [await tray.icon()];
  const assistant = await Assistant.connect(world, await world.client("helper"));
  const { confirm_token } = await assistant.request("write_file", { repo: "api", path: "c.txt", content: "c\n" });
  const prompt = await desktop.window(PROMPT_TITLE);
  await expect.poll(() => tray.labels()).toContain("Review 1 request…");
  await expect.poll(() => desktop.notificationsShown()).toBe(1);
  icons.push(await tray.icon());

  await tray.click("Review 1 request…");
  await expect.poll(() => desktop.run("xdotool", "getactivewindow")).toBe(prompt);

  await world.ok(["deny", confirm_token]);
  await expect.poll(() => desktop.windows(PROMPT_TITLE)).toEqual([]);
  await expect.poll(() => desktop.notificationsShown()).toBe(0);

  renameSync(api.path, `${api.path}-moved`);
  await expect.poll(() => tray.labels()).toContain("Watching 1 of 2 repositories; 1 cannot be recorded");
  icons.push(await tray.icon());
  expect(new Set(icons).size).toBe(3);
  await expect.poll(() => desktop.notificationsShown()).toBe(1);
  renameSync(`${api.path}-moved`, api.path);
  await expect.poll(states).toEqual(["watching", "watching"]);
  expect(await desktop.notificationsShown()).toBe(1);
});

test("closing the window leaves Belay running, a second launch shows it, and Quit stores what is pending", async () => {
  // Left to itself, no save would be stored for an hour.
  const { world, desktop, app, api, tray } = await inTray("settle_ms = 3600000\nmax_wait_seconds = 3600\n");
  const history = (await world.repos())[0]?.git_dir ?? "";
  await tray.activate();
  await desktop.close(MAIN_TITLE);

  expect(await once(desktop.spawn(BELAY_APP, []), "exit")).toEqual([0, null]);
  await desktop.window(MAIN_TITLE);

  api.write({ "a.txt": "last words\n" });
  const exited = once(app, "exit");
  await tray.click("Quit");
  expect(await exited).toEqual([0, null]);
  expect(world.git(history, "show", "now:a.txt")).toBe("last words\n");
});

test("with no tray, a hidden start shows the window, and closing only minimises it", async () => {
  const world = newWorld();
  const desktop = await Desktop.start(world);
  const app = desktop.spawn(BELAY_APP, ["--hidden"]);
  const window = await desktop.window(MAIN_TITLE);
  await desktop.close(MAIN_TITLE);
  // The window manager drops a request that comes while it is still minimising.
  const bringBack = () => desktop.run("xdotool", "windowactivate", window).then(() => desktop.windows(MAIN_TITLE));
  await expect.poll(bringBack, { interval: 500 }).toEqual([window]);

  app.kill("SIGTERM");
  expect(await once(app, "exit")).toEqual([0, null]);
});

test("with no display, the app names the way to run without one", async () => {
  const { code, stderr } = await newWorld().exec(BELAY_APP, []);
  expect([code, stderr]).toEqual([1, expect.stringContaining("belay serve")]);
});
