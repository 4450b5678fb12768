// Belay's home on a small tmpfs, in a mount namespace that ends with the test.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { BELAY, World } from "../clients/belay.ts";

const UNSHARE = ["--user", "--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0;
if (!canMount) console.warn("SKIPPED: the tests of a full disk need `unshare` to mount a tmpfs, and it cannot here.");

const PRELUDE = `
  set -e
  start() {
    rm -f ready; mkfifo ready
    "$BELAY" serve --port 0 > ready & server=$!
    read line < ready
  }
  trap 'kill $server; wait' EXIT
`;

/** It prints what each command answered. $1 is the signal that ends the first run. */
const SCRIPT = String.raw`${PRELUDE}
  mount -t tmpfs -o size=16m tmpfs "$BELAY_HOME"
  printf '[history]\nmin_free_mb = 1\npoll_seconds = 1\n' > "$BELAY_HOME/config.toml"
  start
  "$BELAY" add code/shop
  echo 'charge(45)' > code/shop/pay.js
  "$BELAY" log shop
  kill -$1 $server; wait $server || true
  rm -f "$BELAY_HOME"/*-shm "$BELAY_HOME"/index/*-shm "$BELAY_HOME"/run/owner.address
  cat /dev/zero > "$BELAY_HOME/filler" || true
  : > code/shop/pay.js

  start
  echo FULL
  "$BELAY" status
  "$BELAY" log shop
  "$BELAY" git shop show now:pay.js
  "$BELAY" restore shop --at HEAD~1 --to earlier
  cat earlier/pay.js

  rm "$BELAY_HOME/filler"
  echo FREED
  "$BELAY" client add late
  "$BELAY" doctor
`;

test.skipIf(!canMount).for(["TERM", "KILL"])("after SIG%s Belay starts on a full disk, and is read", async (signal) => {
  const world = new World();
  world.project("shop", { "pay.js": "charge(30)\n" });
  const run = await world.exec("unshare", [...UNSHARE, "sh", "-c", SCRIPT, "sh", signal], { env: { BELAY } });
  expect(run.code, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).toMatch(/FULL.*First snapshot.*charge\(45\).*charge\(30\).*FREED.*sound +Database/s);
});

/** The project is on that disk too, which is large enough for Belay to keep a reserve. */
const IN_PLACE = String.raw`${PRELUDE}
  mkdir disk
  mount -t tmpfs -o size=64m tmpfs disk
  export BELAY_HOME=$PWD/disk/home
  mkdir disk/home disk/shop
  printf '[history]\nmin_free_mb = 1\n' > disk/home/config.toml
  seq 5000 > disk/shop/pay.js
  start
  "$BELAY" add disk/shop
  until [ -s disk/home/run/reserve ]; do sleep 0.05; done
  cat /dev/zero > disk/filler || true
  : > disk/shop/pay.js
  cat /dev/zero >> disk/filler || true
  "$BELAY" restore shop --at "$("$BELAY" git shop rev-list --max-parents=0 now)" --yes
  seq 5000 | cmp - disk/shop/pay.js
`;

test.skipIf(!canMount)("a file that a full disk truncated is restored in place", async () => {
  const run = await new World().exec("unshare", [...UNSHARE, "sh", "-c", IN_PLACE], { env: { BELAY } });
  expect(run.code, run.stdout + run.stderr).toBe(0);
});
