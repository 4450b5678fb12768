import { expect, test } from "vitest";
import { BELAY, World } from "../clients/belay.ts";

const SCRIPT = `
  set -e
  ulimit -Sn 256
  mkfifo ready
  "$BELAY" serve --port 0 > ready & server=$!
  trap 'kill $server; wait' EXIT
  read line < ready
  grep 'Max open files' /proc/$server/limits
`;

test("started with the 256 open files that macOS gives, Belay takes as many as it may, up to 10,240", async () => {
  const run = await new World().exec("sh", ["-c", SCRIPT], { env: { BELAY } });
  const [soft, hard = 0] = run.stdout.match(/\d+/g)?.map(Number) ?? [];
  expect(soft, run.stdout + run.stderr).toBe(Math.min(hard, 10_240));
});
