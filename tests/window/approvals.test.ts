import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { App, MAIN_TITLE, PROMPT_TITLE } from "./app.ts";
import { KEYS } from "./page.ts";

const repo = "api";

test("requests queue in a prompt that leaves the keyboard alone, and each new one starts inactive", async () => {
  const { app, assistant, project } = await App.watching({ "a.txt": "one\n" });
  const { desktop } = app;
  const editor = await desktop.window(MAIN_TITLE);
  await desktop.run("xdotool", "windowactivate", "--sync", editor);

  await assistant.ok("start_session", { repo, description: "Tidy the notes" });
  const first = await assistant.request("write_file", { repo, path: "first.txt", content: "1\n" });
  const second = await assistant.request("write_file", { repo, path: "second.txt", content: "2\n" });
  expect(await desktop.declinesKeyboard(PROMPT_TITLE)).toBe(true);
  await expect.poll(() => desktop.run("xdotool", "getactivewindow")).toBe(editor);

  const prompt = await app.prompt();
  for (const fact of ["helper · api · main", "Tidy the notes", "1 of 2", "expires in", "You can undo this"]) {
    await prompt.shows(fact);
  }
  await prompt.isAccessible();

  // Notes whether Approve can be used at the very moment that the second request appears.
  await prompt.run(
    `const [token] = arguments;
    new MutationObserver((_, observer) => {
      if (!document.body.textContent.includes(token)) return;
      window.inactiveAtFirst = document.querySelector("button.primary").disabled;
      observer.disconnect();
    }).observe(document.body, { childList: true, subtree: true });`,
    second.confirm_token,
  );
  await prompt.click("Approve");
  await prompt.shows(second.confirm_token);
  expect(await prompt.run("return window.inactiveAtFirst")).toBe(true);

  await prompt.fill("Tell the assistant why not", `One is enough${KEYS.enter}`);
  await expect.poll(async () => (await assistant.call("write_file", second)).text).toContain("One is enough");
  expect((await assistant.redeem("write_file", first)).facts.status).toBe("done");
  expect([project.read("first.txt"), existsSync(project.at("second.txt"))]).toEqual(["1\n", false]);
  await app.untilPromptCloses();
});

test("a click on the prompt gives it the keyboard", async () => {
  const { app, assistant } = await App.watching({ "a.txt": "one\n" });
  const { desktop } = app;
  await assistant.request("write_file", { repo, path: "b.txt", content: "two\n" });
  await (await app.prompt()).shows("b.txt");
  const prompt = await desktop.window(PROMPT_TITLE);

  const click = ["mousemove", "--window", prompt, "6", "60", "click", "1"];
  await expect.poll(() => desktop.run("xdotool", ...click, "getactivewindow")).toBe(prompt);
});

test("what an assistant wrote is only text, with nothing unseen and its end in reach", async () => {
  const { app, assistant } = await App.watching({ "a.txt": "one\n" });
  const content = `<img src="x"><b>bold</b>\nif (admin\u202E) {}\u200B\n${"filler\n".repeat(500)}the very end\n`;
  await assistant.request("write_file", { repo, path: "page.html", content });

  const prompt = await app.prompt();
  await prompt.shows('<img src="x"><b>bold</b>');
  expect(await prompt.texts("main img, main b")).toEqual([]);
  expect(await prompt.texts(".unseen")).toEqual(["U+202E", "U+200B"]);
  await prompt.click("more lines below");
  await prompt.shows("the very end");
  await prompt.lacks(".more-below");
});

test("the prompt's page can decide requests, and nothing else", async () => {
  const { app, assistant } = await App.watching({ "a.txt": "one\n" });
  await assistant.request("write_file", { repo, path: "b.txt", content: "two\n" });
  const prompt = await app.prompt();
  const outcome = (command: string, name: string) =>
    prompt.run<string>(
      `return __TAURI_INTERNALS__.invoke(arguments[0], { name: arguments[1], request: {} })
        .then(() => "answered", (error) => error.message ?? error)`,
      command,
      name,
    );
  expect(await outcome("call_about_requests", "pending")).toBe("answered");
  expect(await outcome("call_about_requests", "clients")).toContain("may not call");
  expect(await outcome("call", "clients")).toContain("not allowed");

  const inlineScriptRuns = `
    document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
    return window.ran === true;`;
  expect(await prompt.run(inlineScriptRuns)).toBe(false);
});

test("an expired request and a stale one say so", async () => {
  const { app, page, assistant, project, world } = await App.watching({ "a.txt": "one\n" });
  await page.click("Approvals");
  await page.shows("Nothing is waiting");
  await page.isAccessible();

  const edits = [{ path: "a.txt", old_text: "one", new_text: "two" }];
  const overtaken = await assistant.request("edit_files", { repo, edits });
  await (await app.prompt()).click("Decide later");
  await page.click("Approve", "[aria-label=Request]");
  await page.shows("Approved.", "[role=status]");
  project.write({ "a.txt": "mine\n" });
  expect((await assistant.redeem("edit_files", overtaken)).facts.status).toBe("stale");
  await page.shows("Stale: the files changed after this preview");
  expect(project.read("a.txt")).toBe("mine\n");

  await page.click("Settings");
  await page.fill("Requests expire after", "2");
  await page.click("Save");
  await page.shows("Saved.");
  expect(world.store.read("config.toml")).toContain("confirmation_ttl_seconds = 2");
  await page.click("Approvals");
  const late = await assistant.request("write_file", { repo, path: "late.txt", content: "x\n" });
  await page.click("late.txt");
  await page.shows("Expired. Nothing happened");
  expect(await page.texts(".decision button")).toEqual([]);
  await page.isAccessible();
  expect((await assistant.call("write_file", late)).facts.status).toBe("expired");
  await app.untilPromptCloses();
});

test("a command shows its program and its output, and can be stopped", async () => {
  const script = 'console.log("still going"); setInterval(() => {}, 1000);\n';
  const { app, assistant } = await App.watching({ "wait.js": script });
  const run = await assistant.request("run_command", { repo, command: "node wait.js" });

  const prompt = await app.prompt();
  await prompt.shows("node wait.js", ".command");
  expect((await prompt.texts(".command p"))[0]).toMatch(/^Runs \/\S+\/node in /);
  await app.main.click("Approvals");
  await app.main.shows(run.confirm_token);
  await prompt.click("Approve");
  await expect.poll(async () => (await assistant.call("run_command", run)).facts.status).toBe("running");
  await app.main.shows("still going", "[aria-label=Output]");
  await app.main.isAccessible();
  await app.main.click("Stop");
  await app.main.shows("Approved, but it failed");
  expect((await assistant.redeem("run_command", run)).facts.status).toBe("failed");
});

test("a grant lets edits through until it is ended, and a revoked token stops working", async () => {
  const { app, page, assistant, project } = await App.watching({ "a.txt": "1\n" });
  const edit = (from: number) =>
    assistant.request("edit_files", { repo, edits: [{ path: "a.txt", old_text: `${from}`, new_text: `${from + 1}` }] });
  const outcome = async (token: object) => (await assistant.redeem("edit_files", { ...token })).facts.status;

  const first = await edit(1);
  const prompt = await app.prompt();
  await prompt.choose("How long to allow it", "15 minutes");
  await prompt.click("Approve");
  await expect.poll(() => outcome(first)).toBe("done");
  expect(await outcome(await edit(2))).toBe("done");
  expect(project.read("a.txt")).toBe("3\n");
  await app.untilPromptCloses();

  await page.click("Activity");
  await page.choose("Filter by event", "granted");
  await expect.poll(() => page.texts(".audit .badge")).toEqual(["granted"]);
  await page.isAccessible();

  await page.click("Assistants");
  await page.shows("May edit files in api without asking");
  await page.isAccessible();
  await page.click("End now");
  await page.lacks("[role=note]");
  expect(await outcome(await edit(3))).toBe("pending");
  await (await app.prompt()).click("Decide later");

  await page.click("Revoke…");
  await page.click("Revoke");
  await page.shows("None yet");
  await expect(assistant.call("list_repos")).rejects.toThrow();
});
