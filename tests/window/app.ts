// The real tray application, on a desktop of its own.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { BELAY, type Folder, World } from "../clients/belay.ts";
import { Assistant } from "../clients/mcp.ts";
import { Desktop } from "./desktop.ts";
import { Page, Session } from "./page.ts";

export const BELAY_APP = process.env.BELAY_APP_BIN ?? join(dirname(BELAY), "belay-app");
export const MAIN_TITLE = "Belay";
export const PROMPT_TITLE = "Belay: a request";

/** The app takes its port from the settings; 0 is any free one. `more` continues the [history] table. */
export function newWorld(more = "", port = 0): World {
  const world = new World(more);
  world.store.write({ "config.toml": world.store.read("config.toml").replace("[server]\n", `$&port = ${port}\n`) });
  return world;
}

export async function occupyPort(): Promise<[port: number, server: Server]> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [(server.address() as AddressInfo).port, server];
}

export async function untilServing(world: World): Promise<void> {
  await expect.poll(async () => (await world.run(["status", "--json"])).stdout).toContain("http://127.0.0.1:");
}

export class App {
  private constructor(
    readonly desktop: Desktop,
    private readonly session: Session,
    readonly main: Page,
  ) {}

  static async open(desktop: Desktop, env: Record<string, string> = {}): Promise<App> {
    const [port, holder] = await occupyPort();
    await once(holder.close(), "close");
    desktop.spawn("WebKitWebDriver", [`--port=${port}`], { TAURI_WEBVIEW_AUTOMATION: "true", ...env });
    const driver = `http://127.0.0.1:${port}`;
    await expect.poll(async () => (await fetch(`${driver}/status`)).ok).toBe(true);
    const session = await Session.open(driver, BELAY_APP);
    const main = new Page(session, await session.send("/window"));
    await expect.poll(() => main.texts("main")).not.toEqual([]);
    return new App(desktop, session, main);
  }

  /** The app, showing the timeline of one git repository named `api`, and a client named `helper`. */
  static async watching(files: Record<string, string>, config = "", env: Record<string, string> = {}) {
    const world = newWorld(config);
    const app = await App.open(await Desktop.start(world), env);
    await untilServing(world);
    const project: Folder = world.project("api", files);
    await world.ok(["add", project.path]);
    await app.main.click("Start Belay at login");
    await app.main.click("Open the timeline");
    await expect.poll(() => app.main.texts("[role=treeitem]")).toHaveLength(1);
    const assistant = await Assistant.connect(world, await world.client("helper"));
    const showsNewest = async () => {
      const { entries } = JSON.parse(await world.ok(["log", "api", "-n", "1", "--json"]));
      return (await app.main.texts(`[role=treeitem] time[datetime="${entries[0].time}"]`)).length > 0;
    };
    /** Writes files, and waits for their row: one that came later would push down the row that a click aims at. */
    const save = async (changes: Parameters<Folder["write"]>[0]) => {
      project.write(changes);
      await expect.poll(showsNewest).toBe(true);
    };
    return { app, page: app.main, world, project, assistant, save };
  }

  async prompt(): Promise<Page> {
    const others = async () => (await this.session.handles()).filter((handle) => handle !== this.main.handle);
    await expect.poll(others).toHaveLength(1);
    const prompt = new Page(this.session, (await others())[0] as string);
    await prompt.shows("Token");
    return prompt;
  }

  async untilPromptCloses(): Promise<void> {
    await expect.poll(() => this.desktop.windows(PROMPT_TITLE)).toEqual([]);
  }
}
