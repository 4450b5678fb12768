import type { CommandRun, Entry, SessionInfo } from "../api/types";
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

/** A file event has no author: of a plain save, Belay knows only in whose session it fell. */
export function authorOf(entry: Entry): string {
  if (entry.client === null) return "You";
  return isPlainSaving(entry) ? `In a session of ${entry.client}` : entry.client;
}

/** The line under an entry's subject. In a session's card, the card names the client. */
export function describe(entry: Entry, inCard = false): string {
  const took = Date.parse(entry.time) - Date.parse(entry.started);
  const saves = entry.saves > 1 && `${count(entry.saves, "save")}${took >= MINUTE ? ` in ${duration(took)}` : ""}`;
  const files = entry.files > 3 && count(entry.files, "file");
  return facts(!inCard && authorOf(entry), KINDS[entry.kind], saves, files) || "1 save";
}

export const latest = (commands: CommandRun[]) =>
  commands.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time)).at(-1);

const RESULTS = { passed: ["good", "passed"], failed: ["bad", "failed"], unknown: ["muted", "ran"] } as const;

export function CommandLabel({ run }: { run: CommandRun }) {
  const [tone, verb] = RESULTS[run.result];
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
