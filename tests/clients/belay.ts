// The real `belay` program in a world of its own, which ends with the test that made it.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";

export const ROOT = resolve(import.meta.dirname, "..", "..");
export const BELAY = process.env.BELAY_BIN ?? resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug", "belay");

export type Run = { code: number | null; stdout: string; stderr: string };
export type RunOptions = { cwd?: string; input?: string | Buffer; env?: Record<string, string> };
export type Credentials = { name: string; url: string; token: string };
export type Repo = { name: string; path: string; state: string; git_dir: string };

/** A folder to read and write by relative paths. */
export class Folder {
  constructor(readonly path: string) {
    mkdirSync(path, { recursive: true });
  }

  at(path: string): string {
    return join(this.path, path);
  }

  read(path: string): string {
    return readFileSync(this.at(path), "utf8");
  }

  write(files: Record<string, string | Buffer>): this {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(this.at(path)), { recursive: true });
      writeFileSync(this.at(path), content);
    }
    return this;
  }
}

export class World {
  /** The person's home folder, which holds Belay's and the projects. */
  readonly home = new Folder(realpathSync(mkdtempSync(join(tmpdir(), "belay-"))));
  readonly store = new Folder(this.home.at("belay home"));
  readonly env: Record<string, string> = {
    PATH: process.env.PATH ?? "",
    HOME: this.home.path,
    BELAY_HOME: this.store.path,
    GIT_CONFIG_NOSYSTEM: "1",
    TZ: "UTC",
  };
  url = "";
  /** All that the latest server wrote to stderr, once it has ended. */
  complaints = Promise.resolve("");
  private server: ChildProcess | undefined;

  constructor(config = "") {
    this.home.write({ ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });
    this.configure(config);
    onTestFinished(async () => {
      await this.stop();
      rmSync(this.home.path, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  /** Starts Belay, watching one git repository. */
  static async watching(name: string, files: Record<string, string>, config = ""): Promise<[World, Folder]> {
    const world = await new World(config).serve();
    const project = world.project(name, files);
    await world.ok(["add", project.path]);
    return [world, project];
  }

  /** Each save joins the main line, and no call waits for a click. `config` continues the [history] table. */
  configure(config: string): void {
    const base = "[server]\napproval_wait_seconds = 0\n[history]\ngroup_seconds = 0\nmin_free_mb = 0\n";
    this.store.write({ "config.toml": base + config });
  }

  async serve(port = 0): Promise<this> {
    const server = spawn(BELAY, ["serve", "--port", String(port)], { env: this.env });
    this.server = server;
    this.complaints = text(server.stderr);
    for await (const line of createInterface(server.stdout)) {
      expect(line).toMatch(/^listening on http:\/\/127\.0\.0\.1:\d+\/mcp$/);
      this.url = line.replace("listening on ", "");
      return this;
    }
    throw new Error(`belay serve did not start: ${await this.complaints}`);
  }

  get pid(): number {
    return Number(this.server?.pid);
  }

  get port(): number {
    return Number(new URL(this.url).port);
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null | undefined> {
    const server = this.server;
    if (server?.kill(signal)) await once(server, "exit");
    return server?.exitCode;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.serve(this.port);
  }

  async exec(
    program: string,
    args: string[],
    { cwd = this.home.path, input = "", env }: RunOptions = {},
  ): Promise<Run> {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    // A program may rightly exit without reading its input.
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code: child.exitCode, stdout, stderr };
  }

  run(args: string[], options?: RunOptions): Promise<Run> {
    return this.exec(BELAY, args, options);
  }

  /** Gives stdout. */
  async ok(args: string[], options?: RunOptions): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, options);
    expect(code, `belay ${args.join(" ")}: ${stderr}`).toBe(0);
    return stdout;
  }

  /** Gives stderr. */
  async fails(args: string[], options?: RunOptions): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, options);
    expect(code, `belay ${args.join(" ")}: ${stdout}${stderr}`).toBe(1);
    return stderr;
  }

  async json<T>(args: string[], options?: RunOptions): Promise<T> {
    return JSON.parse(await this.ok(["--json", ...args], options));
  }

  async repos(): Promise<Repo[]> {
    return (await this.json<{ repos: Repo[] }>(["status"])).repos;
  }

  client(name: string, ...flags: string[]): Promise<Credentials> {
    return this.json(["client", "add", name, ...flags]);
  }

  git(folder: string, ...args: string[]): string {
    const options = { env: this.env, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity } as const;
    return execFileSync("git", ["-C", folder, ...args], options);
  }

  /** A git repository with these files committed. */
  project(name: string, files: Record<string, string>): Folder {
    const project = new Folder(this.home.at(join("code", name))).write(files);
    this.git(project.path, "init", "--quiet");
    this.git(project.path, "add", "--all");
    this.git(project.path, "commit", "--quiet", "--allow-empty", "--message", "Start");
    return project;
  }
}
