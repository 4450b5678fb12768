import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { type Folder, World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

const SAVED_AS: [string, (text: string) => string | Buffer][] = [
  ["UTF-8", (text) => text],
  ["UTF-8 with a byte-order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
];

/** Gives a project two snapshots in ShadowGit's manner. */
function shadow(world: World, project: Folder): void {
  const git = (...args: string[]) => world.git(project.path, "--git-dir=.shadowgit.git", "--work-tree=.", ...args);
  git("init", "--quiet");
  for (const [content, message] of [
    ["clockSkew = 5\n", "Allow for skew"],
    ["strict\n", "Be strict"],
  ] as const) {
    project.write({ "auth.ts": content });
    git("add", "auth.ts");
    git(
      "commit",
      "--quiet",
      "--message",
      message,
      "--author=Assistant <ai@example.com>",
      "--date=2025-03-01T10:00:00Z",
    );
  }
}

test("adding a folder brings its ShadowGit history in, and neither records nor changes the original", async () => {
  const world = await new World().serve();
  const project = world.project("shop", { "README.md": "" });
  shadow(world, project);
  const original = () => world.git(project.at(".shadowgit.git"), "--git-dir=.", "log", "--all", "--format=%H %D");
  const before = original();
  await world.ok(["add", project.path]);

  const assistant = await Assistant.connect(world, await world.client("a"));
  const ask = async (tool: string, args: object) => (await assistant.ok(tool, { repo: "shop", ...args })).text;
  expect(await ask("git_command", { command: "log --format='%an %as %s'" })).toContain(
    "Assistant 2025-03-01 Be strict\nAssistant 2025-03-01 Allow for skew",
  );
  await expect.poll(() => ask("search_history", { text: "clockSkew" })).toContain("clockSkew = 5");
  expect(await ask("git_command", { command: "ls-files" })).not.toContain(".shadowgit.git");
  expect(original()).toBe(before);
});

test("a damaged ShadowGit history is reported, and the folder is added", async () => {
  const world = await new World().serve();
  const project = world.project("shop", {});
  shadow(world, project);
  rmSync(project.at(".shadowgit.git/objects"), { recursive: true });
  expect(await world.ok(["add", project.path])).toMatch(/shadowgit/i);
  expect(await world.ok(["git", "shop", "show", "HEAD:auth.ts"])).toBe("strict\n");
});

test.each(SAVED_AS)("repos.json saved as %s is imported entry by entry, and only once", async (_, save) => {
  const world = await new World().serve();
  shadow(world, world.project("café", {}));
  const list = [
    { name: "Gone", path: "~/gone" },
    { name: "cafe", path: "~/code/café" },
    { path: world.project("blog", {}).path },
    7,
  ];
  world.home.write({ ".local/share/shadowgit/repos.json": save(JSON.stringify(list, null, 2)) });

  for (const result of ["imported", "unchanged"]) {
    const { code, stdout } = await world.run(["import", "shadowgit"]);
    expect(stdout).toMatch(
      new RegExp(`^failed +Gone .*~/gone.*\n${result} +cafe .*\n${result} .*blog\nfailed +entry 4 .*\n$`),
    );
    expect(code).toBe(1);
  }
  expect((await world.repos()).map((repo) => repo.name).sort()).toEqual(["blog", "cafe"]);
  expect((await world.ok(["log", "cafe"])).match(/Be strict/g)).toHaveLength(1);
});

test.each(SAVED_AS)("otama.toml saved as %s adds its roots and sets its limits, and only once", async (_, save) => {
  const world = await new World("# my note\n").serve();
  world.project("shop", {});
  const projects = "[projects]\nproject_roots = ['~/code']\nmax_file_bytes = 200000\nallowed_commands = ['npm test']\n";
  world.home.write({ "otama.toml": save(`[voice]\nwake = 'hey'\n${projects}`) });

  const results = async () => (await world.ok(["import", "otama", "otama.toml"])).match(/^\w+/gm);
  expect(await results()).toEqual(["imported", "unchanged", "imported"]);
  const config = world.store.read("config.toml");
  expect(config).toContain("# my note");
  expect(config).toContain('allowed_commands = ["npm test"]');
  await expect.poll(() => world.repos()).toMatchObject([{ name: "shop" }]);
  expect(await results()).toEqual(["unchanged", "unchanged", "unchanged"]);
  expect(world.store.read("config.toml")).toBe(config);
});

test("a file that cannot be imported is named with its line, and one bad value stops no other", async () => {
  const world = await new World().serve();
  world.home.write({
    "repos.json": '[\n{"name": "a",\n"path": "C:\\code"}]',
    "slashes.toml": '[projects]\nproject_roots = ["C:\\code"]\n',
    "values.toml":
      "[projects]\nmax_file_bytes = 'big'\ncolour = 1\ncommand_timeout_seconds = 0\nconfirmation_ttl_seconds = 60\n",
  });
  expect(await world.fails(["import", "shadowgit"])).toContain("shadowgit/repos.json");
  expect(await world.fails(["import", "shadowgit", "repos.json"])).toContain("line 3");
  expect(await world.fails(["import", "otama", "slashes.toml"])).toMatch(/line 2[\s\S]*single quotes/);
  expect((await world.run(["import", "otama", "values.toml"])).stdout.match(/^\w+/gm)).toEqual([
    "failed",
    "failed",
    "failed",
    "imported",
  ]);
});
