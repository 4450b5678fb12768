import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { World } from "./belay.ts";

type Losses = { losses: { id: string; what: string; time: string; by: string }[] };

async function shop() {
  const world = await new World().serve();
  const project = world.project("shop", { ".gitignore": ".env\n", "pay.js": "charge(30)\n" });
  project.write({ ".env": "KEY=sk_live\n" });
  return { world, project, added: await world.ok(["add", project.path]) };
}

test("the README's first example: it says that secrets are copied, tells of the loss, and brings it back", async () => {
  const { world, project, added } = await shop();
  const here = { cwd: project.path };
  expect(added).toMatch(/secrets.*spares.*spare_days = 0/);
  expect(await world.ok(["rescue"], here)).toContain("Nothing has been lost");
  const commit = world.git(project.path, "rev-parse", "HEAD");

  world.git(project.path, "clean", "-fdx");
  rmSync(project.at(".git"), { recursive: true });
  const { losses } = await world.json<Losses>(["rescue"], here);
  expect(losses.map(({ what }) => what).join()).toContain(".env");
  for (const command of ["status", "log"]) expect(await world.ok([command], here)).toMatch(/lost.*\.env.*belay rescue/);

  expect(await world.fails(["rescue", "--all"], here)).toContain("--yes");
  expect(existsSync(project.at(".env"))).toBe(false);
  await world.ok(["rescue", "--all", "--yes"], here);
  expect(readFileSync(project.at(".env"), "utf8")).toBe("KEY=sk_live\n");
  expect(world.git(project.path, "rev-parse", "HEAD")).toBe(commit);
});

test("a deleted project comes back from anywhere, and a wrong id or name is named", async () => {
  const { world, project } = await shop();
  rmSync(project.path, { recursive: true });
  expect(await world.fails(["rescue", "shop", "0badc0de", "--yes"])).toContain("there is no loss 0badc0de");
  expect(await world.fails(["rescue", "shoq"])).toContain("shoq");
  await world.ok(["rescue", "--all", "--yes"]);
  expect(world.git(project.path, "status", "--short", "--ignored")).toBe("!! .env\n");
});
