// What else is under way at a kill, beside saves and write tools: a backup, a rescue, or a question of the guard's.
import { EventEmitter, once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { type Folder, type Repo, World } from "../clients/belay.ts";
import { expectSound, lines } from "./history.ts";

type Count = (what: string) => void;

export abstract class Side {
  abstract readonly name: string;
  private readonly events = new EventEmitter();
  private lastMs = 50;

  /** One round. It fails if the kill cuts it short. */
  abstract work(): Promise<void>;
  expectWhileStopped?(): Promise<void>;
  abstract expectAfterStart(): Promise<void>;

  /** Waits until the part that a kill should hit begins, and gives the milliseconds that it took last time. */
  async begun(): Promise<number> {
    await once(this.events, "begun");
    return this.lastMs;
  }

  protected async aimedAt<T>(part: () => Promise<T>): Promise<T> {
    const start = performance.now();
    this.events.emit("begun");
    const result = await part();
    this.lastMs = Math.ceil(performance.now() - start);
    return result;
  }
}

export class Backups extends Side {
  readonly name = "a backup";
  private promised = "";

  private constructor(
    private readonly world: World,
    private readonly watched: Repo,
    private readonly count: Count,
  ) {
    super();
  }

  static async start(world: World, watched: Repo, count: Count): Promise<Backups> {
    const backups = new Backups(world, watched, count);
    await backups.work();
    return backups;
  }

  private get copy(): Repo {
    const disk = this.world.home.at("disk");
    return {
      ...this.watched,
      git_dir: join(disk, String(readdirSync(disk)), "history", basename(this.watched.git_dir)),
    };
  }

  async work(): Promise<void> {
    const now = this.world.git(this.watched.git_dir, "rev-parse", "now").trim();
    await this.aimedAt(() => this.world.ok(["backup", "disk"]));
    this.promised = now;
    this.count("backups acknowledged");
  }

  override async expectWhileStopped(): Promise<void> {
    await expectSound(this.world, this.copy);
    expect(lines(this.world.git(this.copy.git_dir, "rev-list", "now"))).toContain(this.promised);
  }

  async expectAfterStart(): Promise<void> {
    expect(existsSync(join(this.copy.git_dir, "../../set-aside")), "the history goes on from its copy").toBe(false);
  }

  /** As the last kill left it. */
  async expectImportable(): Promise<void> {
    const fresh = await new World().serve();
    await fresh.ok(["import", "backup", this.world.home.at("disk")]);
    const [imported] = await fresh.repos();
    expect(lines(fresh.git(String(imported?.git_dir), "rev-list", "now"))).toContain(this.promised);
  }
}

/** A secret is changed, deleted and rescued. Once Belay has looked at a version, that is never lost. */
export class Rescues extends Side {
  readonly name = "a rescue";
  private version = 0;

  private constructor(
    private readonly world: World,
    private readonly project: Folder,
    private readonly count: Count,
  ) {
    super();
  }

  static async start(world: World, project: Folder, count: Count): Promise<Rescues> {
    const rescues = new Rescues(world, project, count);
    await rescues.work();
    return rescues;
  }

  private get secret(): string {
    return `KEY=${this.version}\n`;
  }

  /** Nothing is lost while the secret is there, but that a change made during a command counts as its overwriting. */
  private async look(): Promise<void> {
    const { losses } = await this.world.json<{ losses: { by: string }[] }>(["rescue", "shop"]);
    if (losses.length === 0) return;
    expect(losses).toMatchObject([{ by: expect.stringContaining("writer") }]);
    await this.world.ok(["rescue", "shop", "--all", "--dismiss"]);
    this.count("changes of the secret during a command");
  }

  private rescue(): Promise<string> {
    return this.world.ok(["rescue", "shop", "--all", "--yes"]);
  }

  async work(): Promise<void> {
    this.version++;
    this.project.write({ ".env": this.secret });
    await this.aimedAt(async () => {
      await this.look();
      rmSync(this.project.at(".env"));
      await this.rescue();
    });
    expect(this.project.read(".env")).toBe(this.secret);
    this.count("rescues done");
  }

  async expectAfterStart(): Promise<void> {
    if (!existsSync(this.project.at(".env"))) {
      const lost = await this.world.ok(["rescue", "shop", "--earlier"]);
      await this.rescue();
      expect(this.project.read(".env"), lost).toBe(this.secret);
      this.count("secrets rescued after a kill");
    }
    expect(this.project.read(".env")).toBe(this.secret);
    await this.look();
  }
}

/** A command that would destroy something waits for an answer that never comes. It is only announced, never run. */
export class GuardRequests extends Side {
  readonly name = "a request of the guard";
  private token: string | undefined;
  private reply = Promise.resolve("");
  private unguarded = 0;

  private constructor(
    private readonly world: World,
    private readonly project: Folder,
    private readonly count: Count,
  ) {
    super();
  }

  static async start(world: World, project: Folder, count: Count): Promise<GuardRequests> {
    world.home.write({ "Documents/thesis.md": "Chapter one.\n" });
    await world.ok(["connect", "claude-code", "--hooks", "--guard", "loss"]);
    return new GuardRequests(world, project, count);
  }

  private async waiting(): Promise<string | undefined> {
    const { pending } = await this.world.json<{ pending: { tool: string; confirm_token: string }[] }>(["pending"]);
    return pending.find(({ tool }) => tool === "own_command")?.confirm_token;
  }

  async work(): Promise<void> {
    const tool = { tool_name: "Bash", tool_input: { command: "rm -r ~/Documents" } };
    const input = JSON.stringify({ session_id: "one", cwd: this.project.path, hook_event_name: "PreToolUse", ...tool });
    this.reply = this.world.ok(["hook", "claude-code"], { input });
    while (!this.token) this.token = await this.waiting();
    await this.aimedAt(() => this.reply);
  }

  /** A kill before Belay's first answer has reached the hook is like a stopped Belay, and the hook logs that. */
  override async expectWhileStopped(): Promise<void> {
    const reply = await this.reply;
    const logs = readdirSync(this.world.store.at("logs")).map((name) => this.world.store.read(`logs/${name}`));
    const before = this.unguarded;
    this.unguarded = logs.join("").split("so the tool was not guarded").length - 1;
    if (this.unguarded > before) this.count("kills before the guard's first answer");
    else if (this.token) expect(reply, "a command that was waiting does not go ahead").toContain('"deny"');
  }

  async expectAfterStart(): Promise<void> {
    expect(await this.waiting()).toBeUndefined();
    if (!this.token) return;
    await this.world.fails(["approve", this.token]);
    this.count("waiting requests ended by a kill");
    this.token = undefined;
  }
}
