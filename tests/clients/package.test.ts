// The deb, bundled from the debug build by the settings that a release uses.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder, ROOT, World } from "./belay.ts";

test("the deb holds both programs, starts the app from the menu, and depends on git", () => {
  // Tauri's bundler refuses any other value, such as 1.
  const env = { ...process.env, CI: "true" };
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: ROOT, encoding: "utf8", stdio: "pipe", env });
  run("npx", "tauri", "bundle", "--debug", "--bundles", "deb");
  const bundles = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/bundle/deb");
  const deb = join(bundles, readdirSync(bundles).find((name) => name.endsWith(".deb")) ?? "");
  const usr = new Folder(new World().home.at("unpacked/usr"));
  run("dpkg-deb", "--extract", deb, usr.at(".."));

  expect(run("dpkg-deb", "--field", deb, "Depends")).toMatch(/^git, .*libwebkit2gtk-4.1-0/);
  expect(readdirSync(usr.at("bin")).sort()).toEqual(["belay", "belay-app"]);
  const entry = usr.read("share/applications/Belay.desktop");
  expect(entry).toMatch(/^Exec=belay-app$/m);
  expect(existsSync(usr.at(`share/icons/hicolor/128x128/apps/${entry.match(/^Icon=(.*)$/m)?.[1]}.png`))).toBe(true);
  expect(usr.read("share/bash-completion/completions/belay")).toContain("restore");
  expect(usr.read("lib/systemd/user/belay.service")).toContain("/usr/bin/belay serve");
});
