// Where each story starts: Belay watches a project whose test fails, and an assistant is connected to it.
import { expect } from "vitest";
import { type Folder, World } from "../clients/belay.ts";
import type { Agent } from "./agent.ts";
import type { Product } from "./product.ts";
import { RealAssistant } from "./rig.ts";
import { FILES } from "./sent.ts";

export const repo = "shop";

export type Session = {
  id: string;
  client: string;
  goal: string;
  commands: { command: string; result: string; exit_code: number | null }[];
};

export class Scene {
  private constructor(
    readonly world: World,
    readonly project: Folder,
  ) {}

  static async start(): Promise<Scene> {
    return new Scene(
      ...(await World.watching(repo, { ...FILES, "notes.md": "Nothing yet.\n", "README.md": "Half a minute.\n" })),
    );
  }

  /** All that the assistant knows of Belay is what `belay connect` wrote. */
  async connect(product: Product, ...flags: string[]): Promise<RealAssistant> {
    const assistant = await RealAssistant.install(this.world, product);
    await this.world.ok(["connect", product.name, "--hooks", ...flags]);
    return assistant;
  }

  /** Newest first. */
  async sessions(of = repo): Promise<Session[]> {
    return (await this.world.json<{ sessions: Session[] }>(["sessions", of])).sessions;
  }

  /** What differs from the project's commit, as `git status --short` lists it. */
  changes(folder = this.project): string[] {
    return this.world.git(folder.path, "status", "--short").split("\n").filter(Boolean);
  }

  /**
   * Both calls of Belay's `edit_files`, with the person's approval between them. `write_file` would not do: outside its
   * bypass mode, headless Gemini CLI hides every tool of that name, whatever its settings allow.
   */
  async approvedWrite(agent: Agent): Promise<void> {
    const [path, old_text, new_text] = ["README.md", "Half a minute.\n", "A minute.\n"];
    const told = await agent.belay("edit_files", { repo, edits: [{ path, old_text, new_text }] });
    const { pending } = await this.world.json<{ pending: { confirm_token: string }[] }>(["pending"]);
    expect(pending, `the model was told: ${told}`).toHaveLength(1);
    const confirm_token = pending[0]?.confirm_token ?? "";
    expect(told).toContain(confirm_token);
    expect(this.project.read(path)).toBe(old_text);

    await this.world.ok(["approve", confirm_token]);
    let answer: string;
    do answer = await agent.belay("edit_files", { repo, confirm_token });
    while (answer.includes("running"));
    expect(this.project.read(path), `the model was told: ${answer}`).toBe(new_text);
  }
}
