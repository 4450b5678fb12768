// Plays Claude Code's hooks against the real `belay hook`, with the edits and commands that they report.
import type { Folder, World } from "./belay.ts";

export class Conversation {
  private steps = 0;

  constructor(
    private readonly world: World,
    private readonly project: Folder,
    private readonly id = "one",
  ) {}

  /** Gives the hook's reply. */
  private send(event: string, fields: object): Promise<string> {
    const input = JSON.stringify({ session_id: this.id, cwd: this.project.path, hook_event_name: event, ...fields });
    return this.world.ok(["hook", "claude-code"], { input });
  }

  private async begin(tool_name: string, tool_input: object) {
    const step = { tool_name, tool_input, tool_use_id: `step-${this.steps++}` };
    await this.send("PreToolUse", step);
    return step;
  }

  asked(prompt: string): Promise<string> {
    return this.send("UserPromptSubmit", { prompt });
  }

  /** Makes an edit, and gives the hook that reports it. */
  async beginsEdit(path: string, old_string: string, new_string: string): Promise<() => Promise<string>> {
    const step = await this.begin("Edit", { file_path: this.project.at(path), old_string, new_string });
    this.project.write({ [path]: this.project.read(path).replace(old_string, () => new_string) });
    return () => this.send("PostToolUse", step);
  }

  async edits(path: string, oldText: string, newText: string): Promise<string> {
    return (await this.beginsEdit(path, oldText, newText))();
  }

  async writes(path: string, content: string): Promise<void> {
    const step = await this.begin("Write", { file_path: this.project.at(path), content });
    this.project.write({ [path]: content });
    await this.send("PostToolUse", step);
  }

  /** Starts a command, and gives the hook that reports its end. */
  async beginsCommand(command: string, code: number, output: string): Promise<() => Promise<string>> {
    const step = await this.begin("Bash", { command });
    if (code !== 0) return () => this.send("PostToolUseFailure", { ...step, error: `Exit code ${code}\n${output}` });
    return () => this.send("PostToolUse", { ...step, tool_response: { stdout: output, stderr: "" } });
  }

  beginsTests(result: "passed" | "failed", output = ""): Promise<() => Promise<string>> {
    return this.beginsCommand("npm test", result === "failed" ? 1 : 0, output);
  }

  async sees(result: "passed" | "failed", output = ""): Promise<string> {
    return (await this.beginsTests(result, output))();
  }

  says(words: string): Promise<string> {
    return this.send("Stop", { last_assistant_message: words });
  }

  ends(): Promise<string> {
    return this.send("SessionEnd", {});
  }
}
