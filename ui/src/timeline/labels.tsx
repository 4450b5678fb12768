import type { CommandRun, Entry, SessionInfo, TurnInfo } from "../api/types";
import { count, facts } from "../format/amounts";
import { duration, MINUTE } from "../format/time";
import { Badge, type Tone } from "../parts/figures";
import { Plain } from "../parts/Plain";
import { isPlainSaving } from "./rows";

const KINDS: Record<string, string> = {
  checkpoint: "Checkpoint",
  edit: "Edit by the assistant",
  command: "By a command",
  restore: "Restore",
  imported: "Imported",
};

/** A file event has no author: outside a turn, Belay knows only in whose session a plain save fell. */
export function authorOf(entry: Entry): string {
  if (entry.author_unknown) return "Author unknown";
  if (entry.client === null) return "You";
  return isPlainSaving(entry) && entry.turn === null ? `In a session of ${entry.client}` : entry.client;
}

/** The line under an entry's subject. In a session's card, the card names the client. */
export function describe(entry: Entry, inCard = false): string {
  const took = Date.parse(entry.time) - Date.parse(entry.started);
  const saves = entry.saves > 1 && `${count(entry.saves, "save")}${took >= MINUTE ? ` in ${duration(took)}` : ""}`;
  const files = entry.files > 3 && count(entry.files, "file");
  return facts(!inCard && authorOf(entry), KINDS[entry.kind], saves, files) || "1 save";
}

const RESULTS = { passed: ["good", "passed"], failed: ["bad", "failed"], unknown: ["muted", "ran"] } as const;

/** Only a test, a build or a linter passes or fails. Any other command ran. */
export function CommandLabel({ run }: { run: CommandRun }) {
  const [tone, verb] = RESULTS[run.check === null ? "unknown" : run.result];
  return (
    <span className={tone}>
      <Plain oneLine>{run.command}</Plain> {verb}
    </span>
  );
}

const OUTCOMES: Record<string, Tone> = { worked: "good", failed: "bad", reverted: "bad", open: "busy" };

export function SessionBadge({ session }: { session: SessionInfo }) {
  const word = session.reverted ? "reverted" : session.ended ? session.outcome : "open";
  return word && <Badge tone={OUTCOMES[word] ?? "plain"}>{word}</Badge>;
}

export const turnName = (turn: TurnInfo) => `Turn ${turn.id.split("/")[1]}`;

/** Its first line, which is all that a row or a heading has room for. */
export const promptOf = (turn: TurnInfo) => turn.prompt?.trim().split(/\r?\n/, 1)[0]?.slice(0, 300) || turnName(turn);

export function TurnBadge({ turn }: { turn: TurnInfo }) {
  return !turn.ended && <Badge tone="busy">running</Badge>;
}
