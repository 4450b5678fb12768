// The window's speed and memory, on the real app under Xvfb. Run it with `npm run bench:window`.
import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import type { Folder, World } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { App, BELAY_APP, MAIN_TITLE, newWorld, PROMPT_TITLE, untilServing } from "../tests/window/app.ts";
import { Desktop } from "../tests/window/desktop.ts";
import type { Page } from "../tests/window/page.ts";
import { Tray } from "../tests/window/tray.ts";
import { proportionalMb, quantile } from "./measure.ts";

const SNAPSHOTS = 100_000;
const DIFF_LINES = 10_000;
const OPENINGS = 50;

const report = (name: string, figure: string) => process.stdout.write(`${name}: ${figure}\n`);

function spread(ms: number[]): string {
  const at = (share: number) => Math.round(quantile(ms, share));
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, longest ${at(1)} ms (n = ${ms.length})`;
}

const source = (lines: number, edition: number) =>
  Array.from({ length: lines }, (_, n) => `export const value${n} = compute("item ${n}", ${edition});\n`).join("");

function family(pid: number): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean),
  );
  return [pid, ...children.map(Number).flatMap(family)];
}

/** The proportional set size of a process and its descendants, each by name. */
function memory(pid: number): string {
  const parts = family(pid).map((member) => ({
    name: readFileSync(`/proc/${member}/comm`, "utf8").trim(),
    mb: proportionalMb(member),
  }));
  const total = parts.reduce((sum, part) => sum + part.mb, 0);
  return `${total.toFixed(0)} MB PSS (${parts.map(({ name, mb }) => `${name} ${mb.toFixed(0)}`).join(", ")})`;
}

/** Reads the screen itself, which Xvfb keeps in a file in XWD format. Gives 0xRRGGBB. */
function pixel(world: World, x: number, y: number): number {
  const screen = openSync(world.home.at("Xvfb_screen0"), "r");
  const word = (position: number) => {
    const bytes = Buffer.alloc(4);
    readSync(screen, bytes, { position });
    return bytes;
  };
  const [header = 0, bytesPerLine = 0, colours = 0] = [0, 48, 76].map((field) => word(field).readUInt32BE());
  const colour = word(header + 12 * colours + y * bytesPerLine + 4 * x).readUIntLE(0, 3);
  closeSync(screen);
  return colour;
}

async function inTray() {
  const world = newWorld();
  const desktop = await Desktop.start(world, "1280x860x24", "-fbdir", world.home.path);
  await desktop.startPanel();
  const pid = desktop.spawn(BELAY_APP, ["--hidden"]).pid as number;
  await untilServing(world);
  const files = Array.from({ length: 2000 }, (_, n) => [`src/${n % 50}/${n}.ts`, source(100, n)]);
  await world.ok(["add", world.project("api", Object.fromEntries(files)).path]);
  await sleep(5000);
  return { world, desktop, pid };
}

describe("a request, with no window open", () => {
  const [firsts, later]: [number[], number[]] = [[], []];
  afterAll(() => {
    report("The first request after a start, to its diff on the screen", spread(firsts));
    report("Later requests", spread(later));
  });

  test.each([1, 2, 3, 4, 5])("start %i", async () => {
    const { world, desktop } = await inTray();
    const assistant = await Assistant.connect(world, await world.client("helper"));
    for (let n = 0; n < 10; n++) {
      const start = performance.now();
      const { confirm_token } = await assistant.request("write_file", {
        repo: "api",
        path: "new.ts",
        content: source(40, n),
      });
      // The green of an added line, at a place that the prompt covers.
      await expect.poll(() => pixel(world, 1240, 320), { interval: 5 }).toBe(0xe3f5ea);
      (n === 0 ? firsts : later).push(performance.now() - start);
      await world.ok(["deny", confirm_token]);
      await expect.poll(() => desktop.windows(PROMPT_TITLE)).toEqual([]);
      await sleep(1000);
    }
  });
});

test("memory", async () => {
  const { desktop, pid } = await inTray();
  report("In the tray, 2,000 files watched", memory(pid));
  const tray = await Tray.find(desktop);
  for (let opening = 1; opening <= OPENINGS; opening++) {
    await tray.activate();
    await desktop.window(MAIN_TITLE);
    await sleep(opening === 1 ? 4000 : 1200);
    if (opening === 1) report("With the window open", memory(pid));
    await desktop.close(MAIN_TITLE);
    if (opening === 1 || opening % 10 === 0) {
      await sleep(3000);
      report(`Closed again after opening ${opening}`, memory(pid));
    }
  }
});

/** For scripts in the page: waits for the frame in which a condition holds, and notes each frame's length. */
const FRAMES = `
  const frames = [];
  const frame = async () => {
    const start = performance.now();
    await new Promise(requestAnimationFrame);
    frames.push(performance.now() - start);
  };
  const until = async (holds) => {
    while (!holds()) await frame();
    await frame();
  };
  const shows = (selector, text) => document.querySelector(selector)?.textContent.includes(text);`;

const inPage = <T>(page: Page, script: string, ...args: unknown[]) =>
  page.run<T>(`${FRAMES} return (async () => { ${script} })()`, ...args);

const scroll = (page: Page, selector: string) =>
  inPage<number[]>(
    page,
    `const box = document.querySelector(arguments[0]);
    for (let n = 0; n < 600; n++) { box.scrollTop += 50; await frame(); }
    return frames;`,
    selector,
  );

/** A year of saves, in the form that Belay imports when a folder is added. */
async function withLongHistory(world: World): Promise<Folder> {
  const project = world.project("year", { "src/0.ts": source(3, 0) });
  const history = project.at(".shadowgit.git");
  world.git(project.path, "init", "--quiet", "--bare", history);
  const data = (text: string) => `data ${text.length}\n${text}\n`;
  const commits = Array.from({ length: SNAPSHOTS }, (_, n) => {
    const time = Math.floor(Date.now() / 1000) - (SNAPSHOTS - n) * 300;
    const path = `src/${n % 200}.ts`;
    const head = `commit refs/heads/main\ncommitter Test <test@example.com> ${time} +0000\n`;
    return `${head}${data(`Edit ${path}`)}M 100644 inline ${path}\n${data(source(3, n))}`;
  });
  expect((await world.exec("git", ["-C", history, "fast-import", "--quiet"], { input: commits.join("") })).code).toBe(
    0,
  );
  return project;
}

test("the timeline and the diff", async () => {
  const { page, world, save } = await App.watching({ "large.ts": source(DIFF_LINES / 2, 0) });
  await save({ "large.ts": source(DIFF_LINES / 2, 1) });
  await page.shows("Edit large.ts", "[role=tree]");
  const opening = await inPage<number[]>(
    page,
    `document.querySelector("[role=treeitem]").click();
    await until(() => document.querySelector(".code-line.removed .hljs-keyword"));
    return frames;`,
  );
  const total = opening.reduce((sum, ms) => sum + ms, 0);
  report(
    "A diff of 10,000 lines",
    `drawn in ${Math.round(total)} ms, longest frame ${Math.round(Math.max(...opening))} ms`,
  );
  report("Frames while scrolling it", spread(await scroll(page, "[aria-label=Changes]")));

  const project = await withLongHistory(world);
  await world.ok(["add", project.path]);
  const length = async () => Number(await world.ok(["git", "year", "rev-list", "--count", "HEAD"]));
  await expect.poll(length, { timeout: 600_000, interval: 2000 }).toBeGreaterThan(SNAPSHOTS);
  const indexing = async () => (await world.json<{ note: string | null }>(["search", "year", "no such text"])).note;
  await expect.poll(indexing, { timeout: 600_000, interval: 2000 }).toBeNull();

  const openings: number[] = [];
  for (let n = 0; n < 10; n++) {
    await page.click("Approvals");
    await sleep(500);
    const open = `const start = performance.now();
      location.hash = "repo/year";
      await until(() => shows("[role=tree]", "Edit src/"));
      return performance.now() - start;`;
    openings.push(await inPage(page, open));
  }
  report("Opening the timeline of 100,000 snapshots", spread(openings));
  report("Frames while scrolling it", spread(await scroll(page, "[role=tree]")));

  await page.click("Approvals");
  await page.click("year", "nav");
  const saves: number[] = [];
  for (let n = 0; n < 20; n++) {
    await sleep(500);
    const name = `saved-${n}.ts`;
    await inPage(page, 'window.seen = until(() => shows("[role=tree]", arguments[0])).then(Date.now);', name);
    const start = Date.now();
    project.write({ [name]: source(10, n) });
    saves.push((await page.run<number>("return window.seen")) - start);
  }
  report("A save to its row in that timeline, 250 ms of settling included", spread(saves));
});
