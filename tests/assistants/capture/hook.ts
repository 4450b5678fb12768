// The program that an assistant runs as a hook, with the event's name as its argument.
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { log } from "./log.ts";

const event = process.argv[2];
const input = (await json(process.stdin)) as { transcript_path?: string; tool_use_id?: string };

/** Codex leaves a command's exit code out of the event. It is in these lines of its transcript. */
function completedItems(): object[] | undefined {
  if (event !== "PostToolUse" || !input.transcript_path?.includes(".codex")) return undefined;
  return readFileSync(input.transcript_path, "utf8")
    .split("\n")
    .filter((line) => line.includes('"item_completed"') && line.includes(`"${input.tool_use_id}"`))
    .map((line) => JSON.parse(line));
}

log({ event, input, transcript: completedItems() });
