// Past each stated limit comes a clear refusal, from a Belay whose memory and processor time are capped.
// `npm run faults:limits` adds the folder of a million files.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { linkSync } from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Folder, World } from "../clients/belay.ts";
import { Assistant } from "../clients/mcp.ts";

const repo = "shop";
const [MOST_MEMORY, MOST_SECONDS] = [500e6, 60];

async function capped() {
  const [world, project] = await World.watching(repo, { "a.txt": "a\n" });
  execFileSync("prlimit", [`--pid=${world.pid}`, `--data=${MOST_MEMORY}`, `--cpu=${MOST_SECONDS}`]);
  const client = await world.client("eager");
  const assistant = await Assistant.connect(world, client);
  const expectWell = async () => {
    project.write({ "a.txt": "afterwards\n" });
    expect((await assistant.ok("read_file", { repo, path: "a.txt", at: "now" })).text).toContain("afterwards");
    expect(await world.stop()).toBe(0);
    expect(await world.complaints).not.toContain("panicked");
  };
  return { world, client, assistant, expectWell };
}

test("tools' arguments", async () => {
  const { assistant, expectWell } = await capped();
  const edits = (count: number) => Array(count).fill({ path: "a.txt", old_text: "\n", new_text: "b\n" });
  const long = (bytes: number) => "a".repeat(bytes);
  const cases: [tool: string, within: object, past: object, cause: string][] = [
    ["edit_files", { edits: edits(1000) }, { edits: edits(1001) }, "at most 1000 edits"],
    ["search_files", { pattern: long(4000) }, { pattern: long(4e6) }, "the limit is 4000"],
    ["search_files", { pattern: "(a{9}){9}" }, { pattern: "((a{999}){999}){999}" }, "compiles to more than"],
    ["list_files", { glob: "*".padEnd(4000, "?") }, { glob: long(4e6) }, "the limit is 4000"],
    ["list_files", { glob: "{a,{b,c}}*" }, { glob: `${"{a,".repeat(900)}b${"}".repeat(900)}` }, "malformed"],
    ["search_history", { text: long(4000) }, { text: long(4e6) }, "4000"],
    ["git_command", { command: `log --grep=${long(16_000)}` }, { command: `log --grep=${long(4e6)}` }, "16384"],
  ];
  for (const [tool, within, past, cause] of cases) {
    await assistant.ok(tool, { repo, ...within });
    const { isError, text } = await assistant.call(tool, { repo, ...past });
    expect({ isError, text }).toEqual({ isError: true, text: expect.stringContaining(cause) });
    expect(text.length).toBeLessThan(1000);
  }
  await expectWell();
});

test("a request's size", async () => {
  const { world, client, expectWell } = await capped();
  const socket = connect(world.port, "127.0.0.1");
  const headers = `Host: localhost\r\nAuthorization: Bearer ${client.token}\r\nContent-Length: ${100e9}`;
  const types = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
  socket.write(`POST /mcp HTTP/1.1\r\n${headers}\r\n${types}\r\n\r\n${" ".repeat(4 * 2 ** 20 + 1)}`);
  expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 413/);
  socket.destroy();
  await expectWell();
});

test("connections", async () => {
  const { world, expectWell } = await capped();
  const idle = Array.from({ length: 200 }, () => connect(world.port, "127.0.0.1").on("error", () => {}));
  await Promise.all(idle.map((socket) => once(socket, "connect")));
  expect(await text(connect(world.port, "127.0.0.1"))).toMatch(/^HTTP\/1.1 503[\s\S]*at most 200 connections/);
  expect(await world.ok(["status"])).toContain("watching");
  for (const socket of idle) socket.destroy();
  await expect.poll(async () => (await fetch(new URL("/api/health", world.url))).status).toBe(200);
  await expectWell();
});

if (import.meta.env.MODE === "limits") {
  test("files in a repository", async () => {
    const { world, expectWell } = await capped();
    for (let part = 0; part <= 1000; part++) {
      const folder = new Folder(world.home.at(`disk/${part}`)).write({ 0: "" });
      for (let file = 1; file < 1000; file++) linkSync(folder.at("0"), folder.at(String(file)));
    }
    const start = performance.now();
    expect(await world.fails(["add", world.home.at("disk")])).toMatch(/more than 1,?000,?000 files/);
    console.log(`1,001,000 files were refused in ${Math.round(performance.now() - start)} ms`);
    await expectWell();
  });
}
