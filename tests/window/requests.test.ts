// What is approved can be read, and how it ended is told truly.
import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { App } from "./app.ts";

const repo = "api";

test("a double click denies one request, and a request that has just come takes no click", async () => {
  const { app, page, assistant } = await App.watching({ "a.txt": "one\n" });
  const ask = (path: string) => assistant.request("write_file", { repo, path, content: "1\n" });
  const [first, second] = [await ask("one.txt"), await ask("two.txt")];
  await (await app.prompt()).click("Decide later");
  await page.click("Approvals");
  await page.shows(first.confirm_token);
  await page.run(
    `const [token] = arguments;
    new MutationObserver((_, observer) => {
      if (!document.body.textContent.includes(token)) return;
      observer.disconnect();
      document.querySelector("[type=submit]").dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true, cancelable: true }));
    }).observe(document.body, { childList: true, subtree: true });`,
    second.confirm_token,
  );
  await page.doubleClick("Deny", () => page.shows(second.confirm_token), ".decision");
  await page.click("Approve", ".decision");
  await page.shows("Approved.", "[role=status]");
  expect((await assistant.call("write_file", first)).facts.status).toBe("denied");

  await page.click("Withdraw");
  await page.shows("You stopped it before it began");
  expect((await assistant.call("write_file", second)).facts.status).toBe("denied");
});

test("a long command is shown once, as typed, and says how much of it is out of sight", async () => {
  const { app, assistant, world, project } = await App.watching({ "a.txt": "one\n" });
  const steps = Array.from({ length: 30 }, (_, step) => `console.log('step', ${step})`);
  const command = `node -e "\n${steps.join("\n")}\nprocess.exit(1)"`;
  const run = await assistant.request("run_command", { repo, command });
  const prompt = await app.prompt();
  const readToItsEnd = async (typed: string) => {
    await prompt.shows("more lines below");
    const text = await prompt.run<string>("return document.body.textContent");
    expect([text.includes(typed), text.split("'step', 0)").length]).toEqual([true, 2]);
    await prompt.isAccessible();
    await prompt.click("more lines below");
    await prompt.lacks(".more-below");
  };
  await readToItsEnd(command);

  world.home.write({ ".claude/settings.json": "{}", "Documents/thesis.md": "One.\n" });
  await world.ok(["connect", "claude-code", "--hooks", "--guard", "loss"]);
  // This one is only announced.
  const own = `${command}\nrm -rf ~/Documents`;
  const event = { session_id: "one", cwd: project.path, hook_event_name: "PreToolUse", tool_name: "Bash" };
  const reply = world.ok(["hook", "claude-code"], {
    input: JSON.stringify({ ...event, tool_input: { command: own } }),
  });
  await prompt.shows("1 of 2");
  await prompt.click("Approve");
  await prompt.shows("Deletes ~/Documents/thesis.md", ".notice:first-child");
  await readToItsEnd(own);
  await prompt.click("Deny");
  expect(await reply).toContain('"deny"');

  await assistant.redeem("run_command", run);
  await app.main.click("Approvals");
  await app.main.click("exit 1");
  await app.main.shows("exit 1", ".decision .badge.bad");
  expect(await app.main.texts(".badge.good")).toEqual([]);
});

test("an ended request keeps its diff, and a commit that its hook changed says so", async () => {
  const { app, page, assistant, project, save } = await App.watching({ "a.txt": "one\n", "b.txt": "one\n" });
  await app.desktop.startNotifications();
  await page.click("Approvals");
  await assistant.request("write_file", { repo, path: "new.txt", content: "unwanted\n" });
  await (await app.prompt()).click("Deny");
  await app.untilPromptCloses();
  await page.click("api", "nav");
  await save({ "a.txt": "two\n" });
  await page.run("location.reload()");
  await page.click("Approvals");
  await page.click("new.txt");
  await page.shows("unwanted", ".diff");
  await page.shows("You denied this", "[aria-label=Output]");
  expect((await page.texts(".request")).join()).not.toMatch(/undo|The person/);
  expect(existsSync(project.at("new.txt"))).toBe(false);

  project.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho two > b.txt; git add b.txt\n" });
  chmodSync(project.at(".git/hooks/pre-commit"), 0o755);
  const commit = await assistant.request("git_commit", { repo, message: "Only a" });
  await (await app.prompt()).click("Approve");
  await app.untilPromptCloses();
  await expect.poll(() => app.desktop.notificationsShown()).toBe(0);
  await assistant.redeem("git_commit", commit);
  await expect.poll(() => app.desktop.notificationsShown()).toBe(1);
  await page.click("Only a");
  await page.shows("A hook changed what was committed, so it differs from the preview in: b.txt", ".decision");
  await page.isAccessible();
});
