import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Assistant } from "../clients/mcp.ts";
import { App, newWorld } from "./app.ts";
import { Desktop } from "./desktop.ts";

const version = (n: number) => `export const version = ${n};\n`;

test("a person adds a project, saves, lets an assistant read its history, and decides its writes", async () => {
  const world = newWorld();
  const project = world.project("api", { "src/file.ts": version(0) });
  const app = await App.open(await Desktop.start(world));
  const page = app.main;

  await page.fill("The folder's full path", project.path);
  await page.click("Add");
  await page.shows("watching", "[aria-label=Repositories]");
  await page.click("Open the timeline");
  await expect.poll(() => page.texts("[role=treeitem]")).toHaveLength(1);

  // Nothing but the saves themselves makes the timeline grow.
  project.write({ "src/auth.ts": "export const login = true;\n" });
  await page.click("Add src/auth.ts");
  await page.shows("export const login = true;", ".code-line.added");
  for (let n = 1; n <= 11; n++) {
    project.write({ "src/file.ts": version(n) });
    await page.shows(n === 1 ? "Edit src/file.ts" : `${n} saves`, "[role=treeitem]");
  }

  await page.click("Assistants");
  await page.click("New token…");
  await page.fill("The client's name", "sdk");
  await page.click("Make token");
  await page.shows("Copy the token now");
  const [url = "", token = ""] = await page.texts("dialog pre");
  await page.isAccessible();
  await page.click("Done");

  const assistant = await Assistant.connect(world, { name: "sdk", url, token });
  const git = async (command: string) => (await assistant.ok("git_command", { repo: "api", command })).text;
  expect(await git("diff HEAD~5")).toContain(`-${version(6)}+${version(11).trim()}`);
  const log = await git("log --grep='auth'");
  expect(log).toContain("Add src/auth.ts");
  expect(log).not.toContain("src/file.ts");
  expect(await git("show HEAD~10:src/file.ts")).toContain(version(1).trim());

  const write = await assistant.request("write_file", { repo: "api", path: "notes.md", content: "approved\n" });
  for (let again = 0; again < 10; again++) {
    expect((await assistant.call("write_file", write)).facts.status).toBe("pending");
  }
  expect(await world.fails(["approve", write.confirm_token])).toContain("click");
  expect(existsSync(project.at("notes.md"))).toBe(false);

  const prompt = await app.prompt();
  await prompt.shows(write.confirm_token);
  await prompt.shows("approved", ".code-line.added");
  await prompt.click("Approve");
  await expect.poll(async () => (await assistant.call("write_file", write)).facts.status).toBe("done");
  expect(project.read("notes.md")).toBe("approved\n");
  project.write({ "notes.md": "mine\n" });
  expect((await assistant.call("write_file", write)).facts.status).toBe("already_done");
  expect(project.read("notes.md")).toBe("mine\n");
  await app.untilPromptCloses();

  const unwanted = await assistant.request("write_file", { repo: "api", path: "unwanted.md", content: "no\n" });
  await (await app.prompt()).click("Review in the window");
  await app.untilPromptCloses();
  await page.shows(unwanted.confirm_token, "[aria-label=Request]");
  await page.isAccessible();
  await page.fill("Tell the assistant why not", "Not that file");
  await page.click("Deny", "[aria-label=Request]");
  await page.shows("Denied. Nothing happened.");
  const denial = await assistant.call("write_file", unwanted);
  expect(denial).toMatchObject({ isError: true, facts: { status: "denied" } });
  expect(denial.text).toContain("Not that file");
  expect(existsSync(project.at("unwanted.md"))).toBe(false);
});
