import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const LOG = "sent.jsonl";

export function log(entry: object, home = homedir()): void {
  appendFileSync(join(home, LOG), `${JSON.stringify(entry)}\n`);
}
