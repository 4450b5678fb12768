import type { Pending, Request, RequestState } from "../api/types";
import type { Tone } from "../parts/figures";

export const STATES: Record<RequestState, { tone: Tone; meaning: string }> = {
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

export function findRequest(requests: Pending | undefined, token: string | undefined): Request | undefined {
  return Object.values(requests ?? {})
    .flat()
    .find((request) => request.confirm_token === token);
}
