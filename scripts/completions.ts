// Writes the shell completions that the deb and the rpm install. `tauri build` runs it once the programs are built.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const profile = process.env.TAURI_ENV_DEBUG === "true" ? "debug" : "release";
const belay = join(process.env.CARGO_TARGET_DIR ?? "target", profile, "belay");

mkdirSync("gen/completions", { recursive: true });
for (const shell of ["bash", "zsh", "fish"]) {
  writeFileSync(`gen/completions/${shell}`, execFileSync(belay, ["completions", shell]));
}
