// Renders every bitmap under icons/ from the drawings beside it. Run it with `npm run icons`.
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "@tauri-apps/cli";

const APP_ICONS = ["32x32.png", "128x128.png", "128x128@2x.png", "icon.png", "icon.icns", "icon.ico"];
const TRAY_STATES = ["watching", "paused", "waiting", "failing"];

const icons = join(import.meta.dirname, "..", "icons");
// Tauri also renders icons for phones and stores, which Belay has no use for.
const scratch = mkdtempSync(join(tmpdir(), "belay-icons-"));

await run(["icon", join(icons, "belay.svg"), "--output", scratch], "tauri");
for (const name of APP_ICONS) copyFileSync(join(scratch, name), join(icons, name));

for (const state of TRAY_STATES) {
  await run(["icon", join(icons, "tray", `${state}.svg`), "--png", "64", "--output", scratch], "tauri");
  copyFileSync(join(scratch, "64x64.png"), join(icons, "tray", `${state}.png`));
}
rmSync(scratch, { recursive: true });
