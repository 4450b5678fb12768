// The only module that talks to Tauri.
import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import { stepsInWindow } from "../format/messages";
import type { Calls, EngineError, Event } from "./types";

export type CallName = keyof Calls;
export type RequestOf<N extends CallName> = Calls[N]["request"];
export type AnswerOf<N extends CallName> = Calls[N]["answer"];

/** The prompt may make only these calls, through a command of their own. */
const ABOUT_REQUESTS: readonly CallName[] = ["pending", "preview", "approve", "deny", "stop_action"];

export class Failure extends Error {
  readonly nextStep: string | null;

  /** The engine fails with an object, and Tauri itself with a string. */
  constructor(cause: EngineError | string) {
    super(typeof cause === "string" ? cause : cause.message);
    this.nextStep = typeof cause === "string" ? null : stepsInWindow(cause.next_step ?? "");
  }
}

function command<T = null>(name: string, args: Record<string, unknown> = {}): Promise<T> {
  return invoke<T>(name, args).catch((cause) => Promise.reject(new Failure(cause)));
}

export function call<N extends CallName>(name: N, request: RequestOf<N>): Promise<AnswerOf<N>> {
  return command(ABOUT_REQUESTS.includes(name) ? "call_about_requests" : "call", { name, request });
}

export const shell = {
  startEngine: () => command("start_engine"),
  startServer: () => command("start_server"),
  hasTray: () => command<boolean>("has_tray"),
  startsAtLogin: () => command<boolean>("starts_at_login"),
  setStartAtLogin: (enabled: boolean) => command("set_start_at_login", { enabled }),
  pickFolder: (title: string) => command<string | null>("pick_path", { title, folder: true }),
  pickFile: (title: string) => command<string | null>("pick_path", { title, folder: false }),
  copy: (text: string) => command("copy_text", { text }),
  fitPrompt: (height: number) => command("fit_prompt", { height }),
  closePrompt: (seen: string[]) => command("close_prompt", { seen }),
  reviewInWindow: () => command("review_in_window"),
  quit: () => command("quit"),
};

export const onEngineEvents = (handle: (events: Event[]) => void) =>
  listen<Event[]>("engine", ({ payload }) => handle(payload));

export const onStartAtLoginChange = (handle: () => void) => listen("start-at-login", handle);
