import type { Pending, Request, RequestState } from "../api/types";
import type { Tone } from "../parts/figures";

const STATES: Record<RequestState, { tone: Tone; meaning: string }> = {
  pending: { tone: "warn", meaning: "Waiting for you." },
  approved: { tone: "busy", meaning: "Approved. It happens at the assistant's next call." },
  running: { tone: "busy", meaning: "Running…" },
  done: { tone: "good", meaning: "Done." },
  denied: { tone: "plain", meaning: "Denied. Nothing happened." },
  expired: { tone: "plain", meaning: "Expired. Nothing happened; the assistant can ask again." },
  stale: { tone: "warn", meaning: "Stale: the files changed after this preview. Nothing happened." },
  failed: { tone: "bad", meaning: "Approved, but it failed." },
  interrupted: { tone: "bad", meaning: "Belay stopped while doing this." },
};

type Standing = { label: string; tone: Tone; meaning: string };

/** How a request stands. That its work ran to the end does not make it a success. */
export function standingOf({ state, tool, exit_code, warnings }: Request): Standing {
  if (state !== "done") return { label: state, ...STATES[state] };
  if (exit_code) return { label: `exit ${exit_code}`, tone: "bad", meaning: "It ran, and reported a failure." };
  if (warnings.length > 0) return { label: "done, but", tone: "warn", meaning: "It did not all go as previewed." };
  if (tool.startsWith("own_"))
    return { label: "approved", tone: "plain", meaning: "Approved. The assistant does this itself." };
  return { label: state, ...STATES[state] };
}

/** Nothing is said of undoing what did not happen. */
export function undoNote({ state, can_undo }: Request): string | undefined {
  if (state === "done") return can_undo ? "You can undo this." : "Belay cannot undo this.";
  if (isOpen(state)) return can_undo ? "You can undo this afterwards." : "Belay cannot undo this.";
  return undefined;
}

export const isOpen = (state: RequestState) => state === "pending" || state === "approved" || state === "running";

export function findRequest(requests: Pending | undefined, token: string | undefined): Request | undefined {
  return Object.values(requests ?? {})
    .flat()
    .find((request) => request.confirm_token === token);
}
