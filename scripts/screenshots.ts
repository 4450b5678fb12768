// Pictures every screen of the real app, in both themes and two sizes, into target/screenshots.
// Run it with `npm run screenshots`.
import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { Folder, ROOT } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { App, MAIN_TITLE, newWorld, PROMPT_TITLE, untilServing } from "../tests/window/app.ts";
import { Desktop } from "../tests/window/desktop.ts";
import { actOutDays } from "./sample-history.ts";

const pictures = new Folder(join(ROOT, "target", "screenshots"));

type Look = { theme: string; size: string };
/** Each theme at the size that the window opens with, and at its smallest. */
const LOOKS = ["light", "dark"].flatMap((theme) => ["", "800x600"].map((size): Look => ({ theme, size })));

async function open({ theme, size }: Look, prepare?: typeof actOutDays) {
  const world = newWorld("", 45682);
  world.home.write({ ".claude.json": "{}\n", ".claude/settings.json": "{}\n", ".cursor/mcp.json": "{}\n" });
  const past = await prepare?.(world);
  const desktop = await Desktop.start(world, "1920x1080x24");
  await Promise.all([desktop.startPanel(), desktop.startNotifications()]);
  const app = await App.open(desktop, { GTK_THEME: theme === "dark" ? "Adwaita:dark" : "Adwaita" });
  await untilServing(world);
  if (size) await desktop.run("xdotool", "windowsize", await desktop.window(MAIN_TITLE), ...size.split("x"));
  const shoot = async (name: string, title = MAIN_TITLE) => {
    // Nothing says when the last frame has reached the screen.
    await sleep(1200);
    const file = pictures.at(`${name}-${theme}${size && `-${size}`}.png`);
    await desktop.run("import", "-window", await desktop.window(title), file);
  };
  return { world, past, app, page: app.main, shoot };
}

test.each(LOOKS)("first run, $theme $size", async (look) => {
  const { world, page, shoot } = await open(look);
  await page.fill("The folder's full path", world.project("api-service", { "README.md": "# API\n" }).path);
  await page.click("Add");
  await page.shows("watching");
  await page.click("Connect", "[aria-label='Claude Code']");
  await page.shows("Waiting for its first call");
  await shoot("welcome");
});

test.each(LOOKS)("a few days in, $theme $size", async (look) => {
  const { world, past, app, page, shoot } = await open(look, actOutDays);
  const { project, claude } = past as NonNullable<typeof past>;
  const repo = "api-service";
  const assistant = await Assistant.connect(world, { ...claude, url: "http://127.0.0.1:45682/mcp" });
  await assistant.ok("start_session", { repo, description: "Widen the allowance for clock skew" });
  const edits = [{ path: "src/auth/config.ts", old_text: "5_000", new_text: "30_000" }];
  await assistant.request("edit_files", { repo, edits });
  const prompt = await app.prompt();
  await shoot("prompt", PROMPT_TITLE);
  await assistant.request("run_command", { repo, command: "npm test -- --runInBand" });
  await prompt.click("Next request");
  await shoot("prompt-command", PROMPT_TITLE);
  await prompt.click("Decide later");

  await page.click(repo, "nav");
  await page.click("Allow for clock skew on refresh");
  await shoot("turn");
  await page.click("Why line 4 of");
  await shoot("why");
  await page.click("Close", "dialog");
  await page.click("Commit…");
  await shoot("commit");
  await page.click("Cancel");
  await page.click("Take back the change near line 7");
  await shoot("take-back");
  await page.click("Cancel");
  await page.click("Add src/auth/token.test.ts");
  await shoot("timeline");
  await page.click("Restore…");
  await shoot("restore");
  await page.click("Cancel");
  await page.click("Fix auth timeout");
  await page.click("Side by side");
  await shoot("session");
  await page.click("Side by side");
  await page.click("Undo session…");
  await shoot("undo");
  await page.click("Cancel");
  await page.fill("Search messages", "timeout");
  await page.click("gone", "[aria-label=Code]");
  await shoot("search");
  await page.fill("Search messages", "");
  await page.click("Filters");
  await page.click("left out");
  await shoot("about");
  const shootDialogs = async (...buttons: string[]) => {
    for (const button of buttons) {
      await page.click(button);
      await shoot(button.replace(/\W.*/, "").toLowerCase());
      await page.click("Close", "dialog");
    }
  };
  await shootDialogs("Purge a path…", "Remove…");
  await page.click("Assistants", "nav");
  await shootDialogs("New token…", "Change…");
  for (const screen of ["Approvals", "Activity", "Assistants", "Settings"]) {
    await page.click(screen, "nav");
    await shoot(screen.toLowerCase());
  }
  await page.fill("Settling time", "soon");
  await shoot("settings-problem");

  project.write({ "public/logo.png": readFileSync(join(ROOT, "icons", "128x128@2x.png")) });
  await page.click(repo, "nav");
  await page.click("Edit public/logo.png");
  await shoot("picture");
  await page.click("Compare…");
  await shoot("compare");
  await page.click("Cancel");

  project.write({ ".env": "API_KEY=local\n" });
  await world.ok(["rescue", repo]);
  rmSync(project.at(".env"));
  await page.shows(".env", ".banners");
  await shoot("loss");
  await page.click("Rescue…");
  await shoot("rescue");
  await page.click("Rescue 1 item");
  await shoot("toast");

  world.home.write({ "Documents/thesis.md": "One.\n", "Documents/tax.md": "Two.\n" });
  await world.ok(["connect", "claude-code", "--hooks", "--guard", "loss"]);
  const event = { session_id: "tidy", cwd: project.path, hook_event_name: "PreToolUse", tool_name: "Bash" };
  const input = JSON.stringify({ ...event, tool_input: { command: "rm -rf ~/Documents" } });
  const reply = world.ok(["hook", "claude-code"], { input });
  await (await app.prompt()).click("Decide later");
  await page.click("Approvals", "nav");
  await page.click("Documents");
  await shoot("guard");
  await page.click("Deny");
  await reply;
  await shoot("ended");

  const [copy, bin] = [world.home.at("work/api"), new Folder(world.home.at("bin/deep"))];
  cpSync(project.path, copy, { recursive: true });
  renameSync(project.path, bin.at(repo));
  await world.ok(["add", copy]);
  await page.click(repo, "nav");
  await page.shows("looks like it");
  await shoot("moved");

  await page.click("Settings", "nav");
  await page.click("Discard");
  await page.fill("Back up every hour to", world.home.at("disk"));
  await page.click("Save");
  await page.shows("overdue", ".second-copy");
  await shoot("second-copy");
});
