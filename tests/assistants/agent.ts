// The model's side of a conversation, as a test writes it.
import { resolve } from "node:path";
import type { Call, Reply } from "./model/api.ts";
import type { ModelRequest, ModelServer, Thread } from "./model/server.ts";
import type { Product } from "./product.ts";

/** Gives the closing words. Between two of its calls the assistant waits, so the test can act as the person there. */
export type Script = (agent: Agent) => Promise<string>;

/** Each action is carried out by the real assistant, and gives what the model was told of it. */
export class Agent {
  private readonly thread: Thread;

  constructor(
    private readonly product: Product,
    private readonly model: ModelServer,
    private readonly ended: AbortSignal,
    prompt: string,
    /** What paths are relative to. */
    public folder: string,
  ) {
    this.thread = model.expect(prompt, ended);
  }

  get requests(): ModelRequest[] {
    return this.thread.requests;
  }

  /** The request that the model is about to answer. */
  heard(): Promise<ModelRequest> {
    return this.thread.waiting();
  }

  /** Replaces one whole line. */
  edit(path: string, from: string, to: string): Promise<string> {
    return this.product.edit(this, resolve(this.folder, path), from, to);
  }

  /** Makes a new file. */
  write(path: string, content: string): Promise<string> {
    return this.product.write(this, resolve(this.folder, path), content);
  }

  run(command: string): Promise<string> {
    return this.product.run(this, command);
  }

  belay(tool: string, input: object): Promise<string> {
    return this.product.belay(this, tool, input);
  }

  subagent(task: string, script: Script): Promise<void> {
    return this.product.subagent(this, task, script);
  }

  /** Calls a tool by the name that this assistant gives it. */
  async call(tool: string, input: Call["input"], namespace?: string): Promise<string> {
    await this.thread.answer({ tool, input, namespace });
    return (await this.heard()).results.at(-1) ?? "";
  }

  say(words: string): Promise<void> {
    return this.thread.answer({ words });
  }

  async play(script: Script, close = (words: string): Reply => ({ words })): Promise<void> {
    await this.heard();
    await this.thread.answer(close(await script(this)));
  }

  /** Plays the subagent that `start` makes the assistant start. */
  async delegate(task: string, script: Script, start: () => Promise<unknown>): Promise<void> {
    await Promise.all([
      new Agent(this.product, this.model, this.ended, task, this.folder).play(script, this.product.closeSubagent),
      start(),
    ]);
  }
}
