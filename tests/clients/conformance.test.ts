import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { World } from "./belay.ts";
import { TOOLS } from "./mcp.ts";

// The suite's other scenarios call tools and resources that only its own example server has.
const BOTH = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"];
const SCENARIOS = Object.entries({
  "2025-11-25": [...BOTH, "server-initialize", "ping"],
  // The 2025 form of the streams scenario needs sessions, which Belay does without.
  "2026-07-28": [
    ...BOTH,
    "server-sse-multiple-streams",
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
    "server-stateless",
  ],
}).flatMap(([version, names]) => names.map((name) => [name, version] as const));

/** `untestable` marks a check that wanted one of the example server's tools. */
type Check = { status: string; details?: { untestable?: boolean } };

function tool(world: World, name: string, args: string[]) {
  const modules = join(TOOLS, "node_modules");
  return world.exec(join(modules, "node", "bin", "node"), [join(modules, ".bin", name), ...args]);
}

/** The suite cannot send a header, so this adds the token and otherwise passes each request on as it is. */
async function addressWithToken(world: World): Promise<string> {
  const { token } = await world.client("conformance");
  const proxy = createServer((incoming, outgoing) => {
    const headers = incoming.rawHeaders.map((text) => text.replace(`:${incoming.socket.localPort}`, `:${world.port}`));
    headers.push("Authorization", `Bearer ${token}`);
    const forwarded = request(world.url, { method: incoming.method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
    });
    incoming.pipe(forwarded).on("error", () => outgoing.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
}

test("Inspector's strict check finds nothing in the tools' schemas", async () => {
  const world = await new World().serve();
  const header = `Authorization: Bearer ${(await world.client("inspector")).token}`;
  const run = await tool(world, "mcp-inspector", [
    "--cli",
    world.url,
    "--method",
    "tools/list",
    "--strict",
    "--header",
    header,
  ]);
  expect(run).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(run.stdout).tools).toHaveLength(21);
});

test.each(SCENARIOS)("conformance scenario %s passes for %s", async (scenario, version) => {
  const world = await new World().serve();
  const args = ["--url", await addressWithToken(world), "--scenario", scenario, "--spec-version", version];
  await tool(world, "conformance", ["server", ...args, "--timeout", "120000", "--output-dir", "results"]);

  const [folder] = readdirSync(world.home.at("results"));
  const checks: Check[] = JSON.parse(world.home.read(`results/${folder}/checks.json`));
  expect(checks.filter((check) => check.status === "FAILURE" && !check.details?.untestable)).toEqual([]);
  expect(checks.map((check) => check.status)).toContain("SUCCESS");
});
