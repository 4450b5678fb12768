// What must be true of a history, as stock git sees it.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Repo, World } from "../clients/belay.ts";

export function blobId(content: string | Buffer): string {
  return createHash("sha1")
    .update(`blob ${Buffer.byteLength(content)}\0`)
    .update(content)
    .digest("hex");
}

export const lines = (text: string): string[] => text.split("\n").filter(Boolean);

/** The files that the project's git tracks or would list as untracked. */
export function projectFiles(world: World, repo: Repo): string[] {
  const listed = lines(world.git(repo.path, "ls-files", "--cached", "--others", "--exclude-standard"));
  return listed.filter((path) => existsSync(join(repo.path, path))).sort();
}

/** Asks Belay nothing, so it holds only if Belay noticed every change by itself. */
export async function expectRecorded(world: World, repo: Repo): Promise<void> {
  const folder = projectFiles(world, repo).map((path) => `${path} ${blobId(readFileSync(join(repo.path, path)))}`);
  const recorded = () => lines(world.git(repo.git_dir, "ls-tree", "-r", "--format=%(path) %(objectname)", "now"));
  await expect.poll(() => recorded().sort(), { message: `now in ${repo.name}` }).toEqual(folder.sort());
}

/** Belay must be stopped: `fsck` takes a loose object that packing deletes under its eyes for a damaged one. */
export async function expectSound(world: World, repo: Repo): Promise<void> {
  const { code, stdout, stderr } = await world.exec("git", ["-C", repo.git_dir, "fsck", "--strict", "--no-dangling"]);
  expect(code, `git fsck in ${repo.name}: ${stdout}${stderr}`).toBe(0);
}
