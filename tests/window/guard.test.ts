import { expect, test } from "vitest";
import { App } from "./app.ts";
import { KEYS } from "./page.ts";

test("Connect offers the guard ticked, a loss comes to the prompt, and lowering the guard takes a click", async () => {
  const { app, page, world, project } = await App.watching({ "a.txt": "one\n" });
  world.home.write({ ".claude/settings.json": "{}", "Documents/thesis.md": "One.\n", "Documents/tax.md": "Two.\n" });
  await page.click("Assistants");
  await page.shows("Ask me before it destroys");
  await page.click("Connect");
  const guard = async () => {
    const { clients } = await world.json<{ clients: { name: string; guard: string }[] }>(["client", "list"]);
    return clients.find(({ name }) => name === "claude-code")?.guard;
  };
  await expect.poll(guard).toBe("loss");

  // The command is only announced.
  const command = "cd ~ &&\n  rm -rf Documents";
  const event = { session_id: "one", cwd: project.path, hook_event_name: "PreToolUse" };
  const input = JSON.stringify({ ...event, tool_name: "Bash", tool_input: { command } });
  const reply = world.ok(["hook", "claude-code"], { input });
  const prompt = await app.prompt();
  await prompt.shows("Deletes 2 files (10 bytes) in ~/Documents. Belay cannot bring them back");
  const text = await prompt.run<string>("return document.body.textContent");
  expect(text.split("rm -rf")).toHaveLength(2);
  expect(text.split(command)[1]).toContain("Deletes 2 files");
  await prompt.isAccessible();
  await prompt.fill("Tell the assistant why not", `My only copy${KEYS.enter}`);
  expect(await reply).toMatch(/"deny".*My only copy/);
  await app.untilPromptCloses();

  expect(await world.ok(["client", "set", "claude-code", "--guard", "off"])).toContain("Waits for a click");
  expect(await guard()).toBe("loss");
  await (await app.prompt()).click("Approve");
  await expect.poll(guard).toBe("off");
  await app.untilPromptCloses();
  await app.main.choose("Guard", "its own questions");
  await expect.poll(guard).toBe("all");
});
