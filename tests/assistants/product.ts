// What the rig must know of an assistant. Each has a file in products/.
import type { Folder } from "../clients/belay.ts";
import type { Agent, Script } from "./agent.ts";
import type { Reply } from "./model/api.ts";

/** Stands in for a key wherever an assistant insists on one. */
export const MADE_UP_KEY = "not-a-real-key";

export type Options = {
  /** Goes on with the newest conversation in this folder. */
  resume?: boolean;
  /** Has the assistant make a git worktree of its own, and work there. */
  worktree?: boolean;
  /** Leaves the assistant's own questions on. Headless, it then refuses whatever its settings do not allow. */
  asking?: boolean;
  /** Has Codex run only the hooks that the person has trusted, as it does for everyone. */
  onlyTrustedHooks?: boolean;
};

export type Product = {
  /** As `belay connect` knows it. */
  name: string;
  /** Relative to the node_modules of tools/. */
  program: string;
  /** Points the assistant at the model, and switches off its updates and telemetry. Gives its environment. */
  setUp(home: Folder, modelUrl: string): Record<string, string>;
  /** For one whose questions are switched on by its settings, not by `args`. */
  turnQuestionsOn?(home: Folder): void;
  args(prompt: string, options: Options): string[];
  /** Set where only a terminal can resume a conversation. */
  cannotResume?: true;

  // The tool calls by which its model does each thing. Paths are absolute.
  edit(agent: Agent, path: string, from: string, to: string): Promise<string>;
  write(agent: Agent, path: string, content: string): Promise<string>;
  run(agent: Agent, command: string): Promise<string>;
  belay(agent: Agent, tool: string, input: object): Promise<string>;
  subagent(agent: Agent, task: string, script: Script): Promise<void>;
  /** Where a subagent does not simply say its closing words. */
  closeSubagent?(words: string): Reply;
};
