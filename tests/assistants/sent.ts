// What the real assistants sent to their hooks in one conversation, for tests that run none. capture/ records it.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const PROMPT = "Fix the login timeout";
export const WORDS = "Raised the limit to a minute.";
export const COMMAND = "sh test.sh";
/** The project as the conversation found it. Its test passes once the 30 is a 60. */
export const FILES = {
  "src/login.ts": "30\n",
  "test.sh": 'if grep -q 60 src/login.ts; then echo "all good"; else echo "1 failing"; exit 3; fi\n',
};

/** The parts of the conversation, in their order. */
export type Step =
  "start" | "failing command" | "edit" | "passing command" | "write" | "failing edit" | "subagent" | "end" | "resume";

export type Sent = {
  step: Step;
  event: string;
  input: Record<string, unknown>;
  /** opencode's second argument. */
  output?: object;
  /** The lines on this call that Codex's transcript held by then. */
  transcript?: object[];
};

export type Folders = { project: string; home: string };

export function sentFile(assistant: string): string {
  return join(import.meta.dirname, "sent", `${assistant}.jsonl`);
}

/** Every event, oldest first, as if the conversation had been held in these folders. */
export function sentBy(assistant: string, folders: Folders): Sent[] {
  const inJson = (path: string) => JSON.stringify(path).slice(1, -1);
  return readFileSync(sentFile(assistant), "utf8")
    .replace(/\{(project|home)\}/g, (_, name: keyof Folders) => inJson(folders[name]))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The input of the last such event in that step. */
export function inputOf(assistant: string, step: Step, event: string, folders: Folders): Sent["input"] {
  const found = sentBy(assistant, folders).findLast((sent) => sent.step === step && sent.event === event);
  if (!found) throw new Error(`${assistant} sent no ${event} in the step "${step}"`);
  return found.input;
}
