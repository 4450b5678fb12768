// Each mistake gets an error that names its cause, and loses nothing.
import { request } from "node:http";
import { expect, test } from "vitest";
import { World } from "./belay.ts";
import { Assistant } from "./mcp.ts";

test("a folder that is missing, a file, already watched, or the home folder", async () => {
  const [world, project] = await World.watching("shop", { a: "" });
  expect(await world.fails(["add", "nowhere"])).toContain(world.home.at("nowhere"));
  expect(await world.fails(["add", ".gitconfig"])).toContain("folder");
  expect(await world.fails(["add", project.path, "--name", "again"])).toMatch(/already.*shop|shop.*already/);
  expect(await world.fails(["add", world.home.path])).toContain("home");
  expect(await world.repos()).toMatchObject([{ name: "shop" }]);
});

test("a port in use, and a second engine on one home", async () => {
  const world = await new World().serve();
  expect(await new World().fails(["serve", "--port", String(world.port)])).toMatch(new RegExp(`${world.port}.*in use`));
  expect(await world.fails(["serve", "--port", "0"])).toContain("already running");
  expect(await world.json(["status"])).toMatchObject({ url: world.url });
});

test("no git on PATH", async () => {
  const world = new World();
  expect(await world.fails(["serve", "--port", "0"], { env: { PATH: world.home.path } })).toContain(
    "git was not found",
  );
});

test("a broken config.toml is reported with its line, and the last good settings stay", async () => {
  const [world, project] = await World.watching("shop", { a: "" }, 'exclude = ["private"]\n');
  for (const mistake of ["settle_ms = soon", "setle_ms = 1", "poll_seconds = 0"]) {
    world.configure(`${mistake}\n`);
    expect(await world.ok(["status"])).toContain("config.toml line 6");
  }
  project.write({ private: "" });
  expect(await world.ok(["git", "shop", "ls-files"])).toBe("a\n");
  expect(await new World("settle_ms = soon\n").fails(["serve", "--port", "0"])).toContain("config.toml line 6");
});

test("an unknown repository is answered with the known ones", async () => {
  const [world, project] = await World.watching("shop", {});
  for (const args of [["log"], ["log", "shpo"], ["git", "shpo", "log"], ["restore", "shpo", "--at", "HEAD"]]) {
    expect(await world.fails(args)).toContain("shop");
  }
  for (const command of ["remove", "pause", "compact"]) {
    expect(await world.fails([command, "shpo"], { cwd: project.path })).toContain("shop");
  }
  const assistant = await Assistant.connect(world, await world.client("a"));
  const answer = await assistant.call("read_file", { repo: "shpo", path: "a" });
  expect(answer).toMatchObject({ isError: true, text: expect.stringContaining("shop") });
});

test("requests that are foreign, malformed or oversized are refused, and the next one is served", async () => {
  const world = await new World().serve();
  const { token } = await world.client("a");
  const ping = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
  const status = (path: string, body: string, extra = {}) =>
    new Promise((resolve, reject) => {
      const accept = "application/json, text/event-stream";
      const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", accept, ...extra };
      const options = { method: body ? "POST" : "GET", headers, agent: false };
      request(new URL(path, world.url), options, (answer) => resolve(answer.resume().statusCode))
        .on("error", reject)
        .end(body);
    });

  expect(await status("/api/health", "", { Authorization: "" })).toBe(200);
  for (const path of ["/mcp", "/api/session/start"]) {
    expect(await status(path, ping, { Authorization: "" })).toBe(401);
    expect(await status(path, ping, { Authorization: "Bearer wrong" })).toBe(401);
    expect(await status(path, "{broken")).toBeOneOf([400, 415]);
    expect(await status(path, " ".repeat(40 << 20))).toBe(413);
  }
  for (const [path, body] of [
    ["/mcp", ping],
    ["/api/health", ""],
  ] as const) {
    expect(await status(path, body, { Host: "foreign.example" })).toBe(403);
    expect(await status(path, body, { Origin: "https://foreign.example" })).toBe(403);
  }
  expect(await status("/mcp", ping)).toBe(200);
});

test("a wrong call exits 2, and an unknown token, client or time exits 1", async () => {
  const [world] = await World.watching("shop", {});
  for (const args of [[], ["frobnicate"], ["add"], ["client", "add", "a", "--mode", "all"], ["serve", "--port", "x"]]) {
    expect(await world.run(args)).toMatchObject({ code: 2, stdout: "" });
  }
  expect(await world.fails(["approve", "no-such-token"])).toContain("token");
  expect(await world.fails(["client", "remove", "nobody"])).toContain("nobody");
  expect(await world.fails(["diff", "shop", "last blue moon"])).toContain("2 hours ago");
});
