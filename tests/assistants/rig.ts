// A real assistant, installed in a test's world and talking to the scripted model.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Folder, ROOT, type World } from "../clients/belay.ts";
import { Agent, type Script } from "./agent.ts";
import { type ModelRequest, ModelServer } from "./model/server.ts";
import type { Options, Product } from "./product.ts";

const INSTALLED = join(import.meta.dirname, "tools", "node_modules");
const NODE_22 = join(ROOT, "tests", "clients", "tools", "node_modules", "node", "bin");

/** `requests` are the main agent's, oldest first; `output` is all that the assistant printed. */
export type Conversation = { requests: ModelRequest[]; output: string };

export class RealAssistant {
  private constructor(
    private readonly product: Product,
    private readonly model: ModelServer,
    private readonly env: Record<string, string>,
  ) {}

  /** Gives the assistant the settings that a person would have before they connect Belay. */
  static async install(world: World, product: Product): Promise<RealAssistant> {
    const model = await ModelServer.start();
    return new RealAssistant(product, model, {
      PATH: `${NODE_22}:/usr/bin:/bin`,
      SHELL: "/bin/bash",
      HOME: world.home.path,
      TMPDIR: new Folder(world.home.at("tmp")).path,
      ...product.setUp(world.home, model.url),
    });
  }

  /** The one way in which an assistant's program is started. It ends with the test at the latest. */
  start(folder: Folder, args: string[]): ChildProcessWithoutNullStreams {
    expectOffline();
    const child = spawn(join(INSTALLED, this.product.program), args, {
      cwd: folder.path,
      env: { ...this.env, PWD: folder.path },
      detached: true,
    });
    onTestFinished(() => endGroup(child.pid));
    return child;
  }

  /** Plays the model for a turn that the test starts by itself. */
  play(folder: Folder, prompt: string, script: Script): Promise<void> {
    return new Agent(this.product, this.model, new AbortController().signal, prompt, folder.path).play(script);
  }

  /** Starts the assistant in a folder with a prompt, plays the model by the script, and waits for a clean exit. */
  async converse(folder: Folder, prompt: string, script: Script, options: Options = {}): Promise<Conversation> {
    const ended = new AbortController();
    const agent = new Agent(this.product, this.model, ended.signal, prompt, folder.path);
    const child = this.start(folder, this.product.args(prompt, options));
    child.stdin.end();
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        output += text;
      });
    }
    const closed = once(child, "close").finally(() => ended.abort());
    const played = agent.play(script).catch((error: Error) => {
      if (error.name !== "AbortError") throw error;
      throw new Error(`${this.product.name} exited before the script's end, and printed:\n${output}`);
    });
    await Promise.all([closed, played]);
    expect(child.exitCode, `${this.product.name} printed:\n${output}`).toBe(0);
    return { requests: agent.requests, output };
  }
}

/** A machine's own loopback may lead to a proxy, so the namespace must also be the one that `run` made. */
function expectOffline(): void {
  const advice = "assistants start only in the network namespace of tests/assistants/run";
  expect(process.env.BELAY_OFFLINE_NETWORK, advice).toBe(readlinkSync("/proc/self/ns/net"));
  expect(Object.keys(networkInterfaces()), advice).toEqual(["lo"]);
}

/** Ends an assistant that a failed test left waiting, and whatever it left running. */
function endGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}
