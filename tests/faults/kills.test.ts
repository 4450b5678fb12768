// SIGKILL at random moments. `npm run faults:kills` does it 1,000 times.
import { EventEmitter, once } from "node:events";
import { watch } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Credentials, Folder, type Repo, World } from "../clients/belay.ts";
import { type Answer, Assistant } from "../clients/mcp.ts";
import { Chance } from "./chance.ts";
import { blobId, expectRecorded, expectSound, lines, projectFiles } from "./history.ts";
import { Backups, GuardRequests, Rescues, type Side } from "./sides.ts";

/** Each home lives through this many kills, so that checking all of its history after each one stays quick. */
const [HOMES, KILLS] = import.meta.env.MODE === "kills" ? [10, 100] : [1, 12];
const LONGEST_LIFE_MS = 400;
const CONFIG = 'settle_ms = 10\n[projects]\nallowed_commands = ["sh"]\n';

const repo = "shop";
/** Always written together, so they must always be equal. */
const SET = Array.from({ length: 16 }, (_, number) => `set/${number < 8 ? "" : "deep/"}${number}.txt`);
const FIRST_TEXT = `${Array.from({ length: 1000 }, (_, line) => `line ${line}\n`).join("")}END\n`;
const FILES = {
  ...Object.fromEntries(SET.map((path) => [path, FIRST_TEXT])),
  ".gitignore": ".env\n",
  "checkpointed.txt": "",
  "saved.txt": "",
  "tally.sh": 'echo "$1" >> ../tally\n',
};

type Action = { tool: string; step: number; after: string; token: { repo: string; confirm_token: string } };
type Call = (tool: string, args: Record<string, unknown>) => Promise<Answer>;

/** One home, and what Belay has promised so far. */
class Trial {
  private readonly checkpoints = new Map<string, string>();
  private readonly versions = [{ at: "", text: FIRST_TEXT }];
  private readonly commandsDone: number[] = [];
  private text = FIRST_TEXT;
  private readonly events = new EventEmitter();
  private actionMs = 20;
  private step = 0;
  private lives = 0;
  private unanswered: Action | undefined;
  private lastDone: Action | undefined;

  constructor(
    private readonly world: World,
    private readonly watched: Repo,
    private readonly client: Credentials,
    private readonly chance: Chance,
    private readonly count: (what: string) => void,
    private readonly sides: Side[],
  ) {}

  private get project(): Folder {
    return new Folder(this.watched.path);
  }

  /** Works on everything at once, until the kill. */
  async liveAndDie(assistant: Assistant): Promise<void> {
    const death = new AbortController();
    const died = new Promise<never>((_, reject) => death.signal.addEventListener("abort", reject));
    const call: Call = (tool, args) => Promise.race([assistant.ok(tool, args), died]);
    const repeat = async (name: string, work: () => Promise<void>) => {
      try {
        while (!death.signal.aborted) await work();
      } catch (error) {
        if (!death.signal.aborted) throw error;
        this.count(`kills that cut short ${name}`);
      }
    };
    const work = [
      repeat("a save", () => this.save()),
      repeat("a checkpoint", () => this.checkpoint(call)),
      repeat("an action", () => this.act(call)),
    ];
    if (this.chance.oneIn(3)) work.push(repeat("compaction", async () => void (await this.world.ok(["compact"]))));
    // One at a time, or the others would get no processor before the kill.
    const side = this.sides[this.lives++ % this.sides.length] as Side;
    work.push(repeat(side.name, () => side.work()));
    const kill = this.moment(side).then(() => {
      const stopped = this.world.stop("SIGKILL");
      death.abort();
      return stopped;
    });
    await Promise.all([kill, ...work]);
    const whole = [this.text, this.unanswered?.after];
    for (const path of SET) expect(whole.includes(this.project.read(path)), `${path} is whole`).toBe(true);
    if (new Set(SET.map((path) => this.project.read(path))).size > 1) this.count("kills between two files of a write");
  }

  /** Work is over in a moment, so some kills wait for the side's or an action to begin, or for a first file. */
  private async moment(side: Side): Promise<void> {
    if (this.chance.oneIn(2)) return sleep(this.chance.below(await side.begun()));
    if (this.chance.oneIn(2)) return sleep(this.chance.below(LONGEST_LIFE_MS));
    if (this.chance.oneIn(3)) {
      for await (const { filename } of watch(this.project.at("set"))) if (filename?.endsWith(".txt")) return;
    }
    for (let actions = this.chance.below(3); actions >= 0; actions--) await once(this.events, "acting");
    await sleep(this.chance.below(this.actionMs));
  }

  async dieWhileStarting(): Promise<void> {
    const started = this.world.serve().catch(() => this.count("kills before it listened"));
    await sleep(this.chance.below(25));
    await this.world.stop("SIGKILL");
    await started;
  }

  /** Starts Belay, and holds it to its promises. */
  async revive(): Promise<Assistant> {
    await expectSound(this.world, this.watched);
    for (const side of this.sides) await side.expectWhileStopped?.();
    await this.world.serve();
    const assistant = await Assistant.connect(this.world, { ...this.client, url: this.world.url });
    await this.expectActionsSettled(assistant);
    for (const side of this.sides) await side.expectAfterStart();
    expect(projectFiles(this.world, this.watched)).toEqual(Object.keys(FILES).sort());
    await expectRecorded(this.world, this.watched);
    await this.expectCheckpointsKept();
    return assistant;
  }

  private async save(): Promise<void> {
    this.project.write({ "saved.txt": `save ${this.step++}\n` });
    await sleep(15);
  }

  private async checkpoint(call: Call): Promise<void> {
    const title = `checkpoint ${this.step++}`;
    const session = this.chance.oneIn(4) && (await call("start_session", { repo, description: title }));
    this.project.write({ "checkpointed.txt": title });
    this.checkpoints.set(String((await call("checkpoint", { repo, title })).facts.commitHash), title);
    this.count("checkpoints acknowledged");
    if (session) await call("end_session", { sessionId: session.facts.sessionId });
  }

  /** An edit or a command that ran twice would leave its line twice. */
  private plan(step: number): [tool: string, args: object, after: string] {
    const earlier = this.chance.pick(this.versions);
    if (this.chance.oneIn(4)) return ["run_command", { command: `sh tally.sh ${step}` }, this.text];
    if (this.chance.oneIn(2) && earlier.at && earlier.text !== this.text) {
      return ["restore", { at: earlier.at, paths: ["set"] }, earlier.text];
    }
    const new_text = `step ${step}\nEND`;
    const edits = SET.map((path) => ({ path, old_text: "END", new_text }));
    return ["edit_files", { edits }, this.text.replace("END", new_text)];
  }

  private async act(call: Call): Promise<void> {
    const step = this.step++;
    const [tool, args, after] = this.plan(step);
    const confirm_token = String((await call(tool, { repo, ...args })).facts.confirm_token);
    const action = { tool, step, after, token: { repo, confirm_token } };
    this.unanswered = action;
    await this.world.ok(["approve", confirm_token]);
    const start = performance.now();
    this.events.emit("acting");
    let answer: Answer;
    do answer = await call(tool, action.token);
    while (answer.facts.status === "running");
    expect(answer.facts.status, answer.text).toBe("done");
    this.actionMs = Math.ceil(performance.now() - start);
    if (tool === "edit_files") this.versions.push({ at: String(answer.facts.after), text: after });
    this.happened(action);
  }

  private happened(action: Action): void {
    [this.text, this.lastDone, this.unanswered] = [action.after, action, undefined];
    if (action.tool === "run_command") this.commandsDone.push(action.step);
    this.count(`${action.tool} done`);
  }

  /** Sends tokens again, as a client that lost its answer would. What Belay says of each must be what the disk says. */
  private async expectActionsSettled(assistant: Assistant): Promise<void> {
    let said = "";
    if (this.lastDone) {
      const { facts, text } = await assistant.call(this.lastDone.tool, this.lastDone.token);
      expect(facts.status, text).toBe("already_done");
    }
    if (this.unanswered) {
      const { facts, text } = await assistant.call(this.unanswered.tool, this.unanswered.token);
      expect(["done", "already_done", "interrupted", "expired"], text).toContain(facts.status);
      this.count(`${this.unanswered.tool} found ${facts.status}`);
      if (String(facts.status).endsWith("done")) this.happened(this.unanswered);
      [this.unanswered, said] = [undefined, text];
    }
    for (const path of SET) expect(blobId(this.project.read(path)), `${path} after: ${said}`).toBe(blobId(this.text));
    const ran = lines(this.project.read("../tally")).map(Number);
    expect(ran).toEqual([...new Set(ran)]);
    expect(ran).toEqual(expect.arrayContaining(this.commandsDone));
  }

  private async expectCheckpointsKept(): Promise<void> {
    const ids = [...this.checkpoints.keys()];
    const mainLine = new Set(lines(this.world.git(this.watched.git_dir, "rev-list", "--first-parent", "HEAD")));
    expect(ids.filter((id) => !mainLine.has(id))).toEqual([]);
    const input = ids.map((id) => `${id}:checkpointed.txt\n`).join("");
    const lookUp = ["-C", this.watched.git_dir, "cat-file", "--batch-check=%(objectname)"];
    const { stdout } = await this.world.exec("git", lookUp, { input });
    expect(lines(stdout)).toEqual([...this.checkpoints.values()].map(blobId));
  }
}

for (let home = 1; home <= HOMES; home++) {
  test(`home ${home} loses nothing and repeats nothing through ${KILLS} kills`, async () => {
    const [world, project] = await World.watching(repo, FILES, CONFIG);
    project.write({ "../tally": "" });
    const counts: Record<string, number> = {};
    const count = (what: string) => {
      counts[what] = (counts[what] ?? 0) + 1;
    };
    const chance = new Chance(`kills ${home}`);
    const watched = (await world.repos())[0] as Repo;
    const backups = await Backups.start(world, watched, count);
    const sides = [
      backups,
      await Rescues.start(world, project, count),
      await GuardRequests.start(world, project, count),
    ];
    const trial = new Trial(world, watched, await world.client("writer"), chance, count, sides);
    await world.stop();
    for (let kill = 1; kill <= KILLS; kill++) {
      if (kill % 10 === 0) await trial.dieWhileStarting();
      else await trial.liveAndDie(await trial.revive());
    }
    await trial.revive();
    await backups.expectImportable();
    console.log(`home ${home}: ${JSON.stringify(counts)}`);
  });
}
