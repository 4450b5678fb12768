// Belay beside git, jj and mcp-server-git. `bench/run` measures Linux 6.1; the tests run a short form on Belay's source.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { inputOf, type Step, WORDS } from "../tests/assistants/sent.ts";
import { BELAY, Folder, ROOT, World } from "../tests/clients/belay.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { openFiles, processorMs, quantile, readMb, residentMb, sample, threads, wholeProcessorMs } from "./measure.ts";

const IS_FULL = import.meta.env.MODE === "speed";
const LINUX = process.env.LINUX_TREE ?? "";
const TREES = IS_FULL ? { fs: join(LINUX, "fs"), linux: LINUX } : { source: join(ROOT, "src-tauri") };
const [FIRSTS, SAVES, QUERIES, RESTARTS] = IS_FULL ? [3, 21, 11, 61] : [1, 6, 1, 1];
/** Of a hook before a command. doover takes seconds, and gets fewer. */
const [GUARDED_RUNS, DOOVER_RUNS] = IS_FULL ? [63, 5] : [6, 1];
const [SETTLE_MS, IDLE_MS] = IS_FULL ? [10_000, 30_000] : [0, 100];
/** Linux has files of 24 MB, and every tool is to store the same files. */
const CONFIG = "[history]\nmax_file_mb = 100\nmin_free_mb = 0\n";
const repo = "tree";

/** One tree, and the figures taken on it by row and by tool. */
class Trial {
  readonly world = new World();
  readonly tree = new Folder(this.world.home.at(repo));
  readonly gitDir = this.world.home.at("tree.git");
  private readonly rows = new Map<string, Record<string, number[]>>();
  readonly sources: string[];
  private edits = 0;

  constructor(source: string) {
    this.world.store.write({ "config.toml": CONFIG });
    cpSync(source, this.tree.path, { recursive: true, verbatimSymlinks: true });
    // Debian ends the file with rules that ignore everything.
    if (existsSync(this.tree.at(".gitignore"))) {
      this.tree.write({ ".gitignore": this.tree.read(".gitignore").replace(/#\n# Debian packaging[\s\S]*/, "") });
    }
    const files = readdirSync(this.tree.path, { recursive: true, encoding: "utf8" });
    this.sources = files.filter((path) => /\.(c|rs)$/.test(path)).sort();
  }

  /** Adds a line to a source file. Each tool gets the same files, from all over the tree. */
  readonly edit = (run: number) => {
    const path = this.sources[Math.floor(((run + 0.5) / SAVES) * this.sources.length)] ?? "";
    appendFileSync(this.tree.at(path), `/* edit ${++this.edits} */\n`);
  };

  run(program: string, ...args: string[]): string {
    return execFileSync(program, args, {
      cwd: this.tree.path,
      env: this.world.env,
      encoding: "utf8",
      maxBuffer: 1e8,
      stdio: "pipe",
    });
  }

  git(...args: string[]): string {
    return this.run("git", "--git-dir", this.gitDir, "--work-tree", ".", "-c", "gc.auto=0", ...args);
  }

  /** No tool is to pay for writing out what the one before left in memory. */
  readonly flush = () => this.run("sync", "--file-system", ".");

  readonly note = (row: string, tool: string, values: number[]) => {
    expect(values.every(Number.isFinite), `${row}, ${tool}`).toBe(true);
    this.rows.set(row, { ...this.rows.get(row), [tool]: values });
  };

  /** The rows that begin with one of `starts`. */
  table(starts = [""]): string {
    const tools = [...Object.keys(WAYS_OF_WATCHING), "git", "jj", "mcp-server-git", "doover", "cc-safety-net"].filter(
      (tool) => [...this.rows.values()].some((figures) => figures[tool]),
    );
    const figure = (value: number) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });
    const cell = (values: number[] = []) => {
      const [median, least, most] = [0.5, 0, 1].map((share) => figure(quantile(values, share)));
      return values.length > 1 ? `${median} (${least} to ${most})` : values.map(figure).join();
    };
    const shown = [...this.rows].filter(([row]) => starts.some((start) => row.startsWith(start)));
    const lines = shown.map(([row, figures]) => {
      const ratio = figures.git ? figure(quantile(figures.git, 0.5) / quantile(figures.Belay ?? [], 0.5)) : "";
      return [row, ...tools.map((tool) => cell(figures[tool])), ratio];
    });
    const head = ["median (least to most)", ...tools, "git ÷ Belay"];
    return [head, head.map(() => "---"), ...lines].map((line) => `| ${line.join(" | ")} |\n`).join("");
  }
}

const ROWS = {
  first: "first snapshot, ms",
  save: "one changed file, ms",
  diff: "`diff HEAD~5`, ms",
  restart: "restart, or `status`, ms",
  memory: "resident memory, MB",
};

async function measureGit(trial: Trial): Promise<void> {
  const commit = () => [trial.git("add", "-A"), trial.git("commit", "-qm", "Save")];
  trial.run("git", "init", "-q", "--bare", trial.gitDir);
  trial.note(ROWS.first, "git", await sample(1, commit, trial.flush));
  trial.flush();
  trial.note(ROWS.save, "git", await sample(SAVES, commit, trial.edit));
  trial.note(ROWS.diff, "git", await sample(QUERIES, () => trial.git("diff", "HEAD~5")));
}

async function measureMcpServerGit(trial: Trial): Promise<void> {
  const transport = new StdioClientTransport({ command: "mcp-server-git", env: trial.world.env, stderr: "ignore" });
  const client = new Client({ name: "benchmark", version: "1" });
  await client.connect(transport);
  const diff = async () => {
    const answer = await client.callTool({
      name: "git_diff",
      arguments: { repo_path: trial.tree.path, target: "HEAD~5" },
    });
    expect(JSON.stringify(answer.content)).toContain("+/* edit");
  };
  trial.note(ROWS.diff, "mcp-server-git", await sample(QUERIES, diff));
  trial.note(ROWS.memory, "mcp-server-git", [residentMb(transport.pid ?? 0)]);
  await client.close();
}

async function measureJj(trial: Trial): Promise<void> {
  const jj = (...args: string[]) => trial.run("jj", "--config", "snapshot.max-new-file-size=100MiB", ...args);
  const commit = () => jj("commit", "-m", "Save");
  jj("git", "init", "--no-colocate");
  trial.note(ROWS.first, "jj", await sample(1, commit, trial.flush));
  trial.flush();
  trial.note(ROWS.save, "jj", await sample(SAVES, commit, trial.edit));
  trial.note(ROWS.diff, "jj", await sample(QUERIES, () => jj("diff", "--git", "--from", "@------")));
  trial.note(ROWS.restart, "jj", await sample(RESTARTS, () => jj("status")));
}

/** Times the first snapshot, and meanwhile a checkpoint in another repository ten times a second. */
async function measureFirstSnapshot(trial: Trial, assistant: Assistant): Promise<void> {
  const { world } = trial;
  const other = world.project("other", { "notes.txt": "0" });
  await world.ok(["add", other.path]);
  const meanwhile: number[] = [];
  const add = async () => {
    let isDone = false;
    const adding = world.ok(["add", trial.tree.path]).finally(() => (isDone = true));
    while (!isDone) {
      other.write({ "notes.txt": String(meanwhile.length + 1) });
      meanwhile.push(...(await sample(1, () => assistant.ok("checkpoint", { repo: "other", title: "Meanwhile" }))));
      await Promise.race([adding, sleep(100)]);
    }
  };
  const startOver = async (run: number) => {
    if (run > 0) await world.ok(["remove", repo, "--delete-history"]);
    trial.flush();
  };
  trial.note(ROWS.first, "Belay", await sample(FIRSTS, add, startOver));
  trial.note("a checkpoint elsewhere meanwhile, ms", "Belay", meanwhile);
}

/** Each hook is a process of its own, timed from its start to its exit, with a file edited just before. */
async function measureHooks({ world, tree, edit, note }: Trial): Promise<void> {
  const events: [Step, string][] = [
    ["start", "UserPromptSubmit"],
    ["passing command", "PreToolUse"],
    ["passing command", "PostToolUse"],
    ["end", "Stop"],
    ["start", "SessionStart"],
  ];
  for (const [step, name] of events) {
    let call = 0;
    const send = (event: string) => {
      const input = inputOf("claude-code", step, event, { project: tree.path, home: world.home.path });
      return world.ok(["hook", "claude-code"], { input: JSON.stringify({ ...input, tool_use_id: `${name}-${call}` }) });
    };
    // A command's end follows its own start, and the file is edited between the two.
    const prepare = async (run: number) => {
      call = run;
      if (name === "PostToolUse") await send("PreToolUse");
      edit(run);
    };
    note(`hook \`${name}\`, ms`, "Belay", await sample(SAVES, () => send(name), prepare));
  }
  // A hook exits 0 whatever happens, so look for its effect.
  expect(await world.ok(["git", repo, "log"])).toContain(WORDS);
}

async function measureBelay(trial: Trial): Promise<void> {
  const world = await trial.world.serve();
  const assistant = await Assistant.connect(world, await world.client("benchmark"));
  await measureFirstSnapshot(trial, assistant);
  // Its hundreds of checkpoints would otherwise be packed during the idle time.
  await world.ok(["compact", "other"]);
  await sleep(SETTLE_MS);
  trial.note(ROWS.memory, "Belay", [residentMb(world.pid)]);
  const before = processorMs(world.pid);
  await sleep(IDLE_MS);
  trial.note("idle, % of a core", "Belay", [(100 * (processorMs(world.pid) - before)) / IDLE_MS]);

  const checkpoint = () => assistant.ok("checkpoint", { repo, title: "Save" });
  trial.note(ROWS.save, "Belay", await sample(SAVES, checkpoint, trial.edit));
  const diff = async () => {
    const { text } = await assistant.ok("git_command", { repo, command: "diff HEAD~5" });
    expect(text.match(/^\+\/\* edit/gm)).toHaveLength(5);
  };
  trial.note(ROWS.diff, "Belay", await sample(QUERIES, diff));
  await measureHooks(trial);

  // A restart has ended when an answer is sure to include what changed meanwhile.
  const [port, read] = [world.port, [] as number[]];
  const restart = async () => {
    await world.serve(port);
    await checkpoint();
    read.push(readMb(world.pid));
  };
  await sleep(IS_FULL ? 1000 : 0);
  // The two take turns, so that a change in the machine's speed falls on both alike.
  trial.git("commit", "-qam", "Save");
  const statuses: number[] = [];
  const stopThenStatus = async () => {
    await world.stop();
    statuses.push(...(await sample(1, () => trial.git("status"))));
  };
  trial.note(ROWS.restart, "Belay", await sample(RESTARTS, restart, stopThenStatus));
  trial.note(ROWS.restart, "git", statuses);
  trial.note("read during a restart, MB", "Belay", read);
  await world.stop();
}

/** The hooks around one edit of a source file, each timed from its process's start to its exit. */
async function measureEditHooks({ world, tree, sources, note }: Trial, tool: string): Promise<void> {
  const times = { PreToolUse: [] as number[], PostToolUse: [] as number[] };
  for (let run = 0; run < SAVES; run++) {
    const file_path = tree.at(sources[run] ?? "");
    const call = { tool_name: "Edit", tool_input: { file_path }, tool_use_id: `${tool}-${run}`, tool_response: {} };
    for (const [hook_event_name, taken] of Object.entries(times)) {
      if (hook_event_name === "PostToolUse") appendFileSync(file_path, `/* hooked ${tool} */\n`);
      const input = JSON.stringify({ session_id: tool, cwd: tree.path, hook_event_name, ...call });
      taken.push(...(await sample(1, () => world.ok(["hook", "claude-code"], { input }))));
    }
  }
  note("hook before an edit, ms", tool, times.PreToolUse);
  note("hook after an edit, ms", tool, times.PostToolUse);
}

/** What `BELAY_WATCH` is set to: Linux's own way, that of macOS and Windows, and the scan that those fall back to. */
const WAYS_OF_WATCHING = { Belay: "folders", "Belay, tree": "tree", "Belay, scan": "scan" };

test.each(Object.entries(TREES))("%s, watched as on other systems", async (name, source) => {
  const trial = new Trial(source);
  const { world } = trial;
  await measureGit(trial);
  trial.run("git", "--git-dir", trial.gitDir, "config", "core.bare", "false");
  trial.tree.write({ ".git": `gitdir: ${trial.gitDir}\n` });
  await world.serve();
  await world.ok(["add", trial.tree.path]);
  const assistant = await Assistant.connect(world, await world.client("benchmark"));
  const checkpoint = () => assistant.ok("checkpoint", { repo, title: "Save" });
  for (const [tool, way] of Object.entries(WAYS_OF_WATCHING)) {
    world.env.BELAY_WATCH = way;
    await world.restart();
    await checkpoint();
    trial.flush();
    await sleep(SETTLE_MS);
    trial.note(ROWS.save, tool, await sample(SAVES, checkpoint, trial.edit));
    await measureEditHooks(trial, tool);
  }
  const history = (await world.repos())[0]?.git_dir ?? "";
  await world.stop();
  trial.git("add", "-A");
  expect(world.git(history, "rev-parse", "now^{tree}"), "both hold the same files").toBe(trial.git("write-tree"));
  if (IS_FULL) process.stdout.write(`\n${name}, watched as on other systems\n\n${trial.table([ROWS.save, "hook"])}\n`);
});

test("many repositories", async () => {
  const [count, settleMs, idleMs] = IS_FULL ? [200, 60_000, 120_000] : [10, 0, 100];
  const world = await new World().serve();
  const sources = Array.from({ length: 50 }, (_, n) => [`src/part${n % 5}/file${n}.rs`, `const N: u32 = ${n};\n`]);
  const files = { ...Object.fromEntries(sources), ".gitignore": "*.o\n.env\n", ".env": "KEY=1\n", "kept.o": "0" };
  const projects = Array.from({ length: count }, (_, n) => world.project(`p${n}`, files));
  for (const project of projects) {
    world.git(project.path, "add", "--force", "kept.o");
    await world.ok(["add", project.path]);
  }
  const assistant = await Assistant.connect(world, await world.client("benchmark"));

  // All start at once, and each checkpoint must hold the file that only git's index says is to be recorded.
  await world.stop();
  for (const project of projects) project.write({ "kept.o": "1" });
  const restart = await sample(1, async () => {
    await world.serve(world.port);
    for (let n = 0; n < count; n++) await assistant.ok("checkpoint", { repo: `p${n}`, title: "Save" });
  });
  for (const { git_dir } of await world.repos()) expect(world.git(git_dir, "show", "HEAD:kept.o")).toBe("1");

  await sleep(settleMs);
  const before = wholeProcessorMs(world.pid);
  await sleep(idleMs);
  const figures = {
    "restart and a checkpoint in each, ms": quantile(restart, 0.5),
    [ROWS.memory]: residentMb(world.pid),
    "idle, % of a core": (100 * (wholeProcessorMs(world.pid) - before)) / idleMs,
    threads: threads(world.pid),
    "open files": openFiles(world.pid),
  };
  expect(Object.values(figures).every(Number.isFinite)).toBe(true);
  const rows = Object.entries(figures).map(([row, value]) => `| ${row} | ${Number(value.toPrecision(3))} |\n`);
  if (IS_FULL) process.stdout.write(`\n| ${count} repositories | Belay |\n| --- | --- |\n${rows.join("")}\n`);
});

/** Other programs that run before each command, with their arguments for Claude Code's hook. */
const HOOK_PEERS: Record<string, string[]> = { doover: ["hook", "pre"], "cc-safety-net": ["hook", "--coding-cli"] };
/** A script that could touch anything, and a deletion that the guard has to look into. */
const GUARDED_COMMANDS = ["python3 build.py", "rm -f scratch/*.o"];

test.each(Object.entries(TREES))("%s, built: before a command", async (name, source) => {
  const trial = new Trial(source);
  const { world, tree } = trial;
  const built = IS_FULL ? 30_000 : 300;
  tree.write({ ".gitignore": `${existsSync(tree.at(".gitignore")) ? tree.read(".gitignore") : ""}\n*.o\n.env\n` });
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["-c", "gc.auto=0", "commit", "-qm", "Start"],
    ["repack", "-adq"],
  ])
    trial.run("git", ...args);
  const output = "built".repeat(200);
  for (let n = 0; n < built; n++) tree.write({ [`${trial.sources[n % trial.sources.length]}.${n}.o`]: output });
  tree.write({ ".env": "KEY=1\n", "scratch/a.o": output });
  await world.serve();
  await world.ok(["add", tree.path]);
  await world.ok(["connect", "claude-code", "--hooks", "--guard", "loss"]);
  trial.flush();
  await sleep(SETTLE_MS);

  // Each command is only announced. A tool's after-hook runs untimed, so that none is left waiting for one.
  let call = 0;
  const event = (hook_event_name: string, command: string) => {
    const tool = {
      tool_name: "Bash",
      tool_input: { command },
      tool_use_id: `call-${call}`,
      tool_response: { stdout: "" },
    };
    return { cwd: tree.path, input: JSON.stringify({ session_id: "one", cwd: tree.path, hook_event_name, ...tool }) };
  };
  const peers = IS_FULL || process.env.BENCH_PEERS ? Object.entries(HOOK_PEERS) : [];
  for (const [tool, args] of [["Belay", ["hook", "claude-code"]] as [string, string[]], ...peers]) {
    const program = tool === "Belay" ? BELAY : tool;
    for (const command of GUARDED_COMMANDS) {
      const before = async () => {
        const { code, stdout, stderr } = await world.exec(program, args, event("PreToolUse", command));
        expect([code, stdout.includes('"deny"')], `${tool}: ${stdout}${stderr}`).toEqual([0, false]);
      };
      const prepare = async (run: number) => {
        const after = tool === "doover" ? ["hook", "post"] : args;
        if (call > 0 && tool !== "cc-safety-net") await world.exec(program, after, event("PostToolUse", command));
        call++;
        trial.edit(run % SAVES);
      };
      trial.note(
        `before \`${command}\`, ms`,
        tool,
        await sample(tool === "doover" ? DOOVER_RUNS : GUARDED_RUNS, before, prepare),
      );
    }
    if (tool !== "Belay") continue;
    await sleep(SETTLE_MS);
    trial.note(ROWS.memory, tool, [residentMb(world.pid)]);
    const busy = processorMs(world.pid);
    await sleep(IDLE_MS);
    trial.note("idle, % of a core", tool, [(100 * (processorMs(world.pid) - busy)) / IDLE_MS]);
    rmSync(tree.at(".env"));
    await world.exec(program, args, event("PostToolUse", GUARDED_COMMANDS[1] ?? ""));
    await world.ok(["rescue", repo, "--all", "--yes"]);
    expect(tree.read(".env"), "spares were kept meanwhile").toBe("KEY=1\n");
    await world.stop();
  }
  if (peers.length > 0) process.stdout.write(`\n${name}, with ${built} ignored build files\n\n${trial.table()}\n`);
});

test.each(Object.entries(TREES))("%s", async (name, source) => {
  const trial = new Trial(source);
  await measureGit(trial);
  // From here on the tree is a git repository, as most projects are.
  trial.run("git", "--git-dir", trial.gitDir, "config", "core.bare", "false");
  trial.tree.write({ ".git": `gitdir: ${trial.gitDir}\n` });
  if (IS_FULL) await measureMcpServerGit(trial);
  await measureBelay(trial);

  await trial.world.serve();
  const history = (await trial.world.repos()).find((found) => found.name === repo)?.git_dir ?? "";
  await trial.world.stop();
  trial.git("add", "-A");
  expect(trial.world.git(history, "rev-parse", "now^{tree}"), "both hold the same files").toBe(trial.git("write-tree"));
  const files = trial.git("ls-files").split("\n").length - 1;

  if (!IS_FULL) return;
  rmSync(trial.tree.at(".git"));
  await measureJj(trial);
  const versions = [trial.run("git", "--version"), trial.run("jj", "--version")].map((line) => line.trim());
  const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[1]?.toFixed(1)}; ${versions.join(", ")}`;
  process.stdout.write(`\n${name}: ${files} files; ${machine}\n\n${trial.table()}\n`);
});
