// opencode has no hook programs. It loads this, and calls each function with an input and an output to change.
import { log } from "./log.ts";

const HOOKS = ["chat.message", "tool.execute.before", "tool.execute.after", "experimental.text.complete"];
const EVENTS = ["session.created", "session.idle", "session.error", "server.instance.disposed"];

export async function capture({ directory, worktree }: { directory: string; worktree: string }): Promise<object> {
  log({ event: "load", input: { directory, worktree } });
  const listener = (event: string) => async (input: object, output: object) => log({ event, input, output });
  return {
    ...Object.fromEntries(HOOKS.map((event) => [event, listener(event)])),
    async event({ event }: { event: { type: string } }) {
      if (EVENTS.includes(event.type)) log({ event: event.type, input: event });
    },
    dispose: async () => log({ event: "dispose", input: {} }),
  };
}
