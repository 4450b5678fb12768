// Acts out some days of made-up work against a real `belay serve`, whose clock is set by libfaketime.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Folder, ROOT, type World } from "../tests/clients/belay.ts";
import { Conversation } from "../tests/clients/conversation.ts";
import { Assistant } from "../tests/clients/mcp.ts";

const repo = "api-service";

const token = (check: string, imports = "RETRIES") => `import { ${imports} } from "./config";
import { issue, type Token } from "./issuer";

/** Asks the issuer for a new token, and tries again if it is busy. */
async function renew(token: Token): Promise<Token> {
  return issue(token.subject, { retries: RETRIES });
}

export async function refresh(token: Token) {
  if (${check}) {
    return renew(token);
  }
  return token;
}
`;

const tests = (more = "") => `import { expect, test } from "vitest";
import { expiringIn } from "./fixtures";
import { refresh } from "./token";

test("keeps a fresh token", async () => {
  const token = expiringIn(600_000);
  expect(await refresh(token)).toBe(token);
});
${more}`;

const SKEW_TEST = `
test("renews a token about to expire", async () => {
  const token = expiringIn(2_000);
  expect(await refresh(token)).not.toBe(token);
});
`;

const http = (timeout: string) => `export const agent = new Agent({\n  keepAlive: true,\n  ${timeout},\n});\n`;
const config = (more = "") => `export const ISSUER = "auth.example.com";\n\nexport const RETRIES = 3;\n${more}`;

const FILES = {
  "README.md": "# api-service\n",
  ".gitignore": "dist\n",
  "package.json": '{ "scripts": { "test": "node test.js" } }\n',
  "test.js":
    'const ok = /SKEW/.test(require("fs").readFileSync("src/auth/token.ts"));\nconsole.log(ok ? "12 passed" : "1 failed: renews a token");\nprocess.exit(ok ? 0 : 1);\n',
  "public/logo.png": "",
  "src/auth/config.ts": config(),
  "src/auth/token.ts": token("token.expiresAt < Date.now()"),
  "src/http.ts": http("connections: 16"),
  "src/routes/login.ts": 'router.post("/login", login);\n',
  "src/routes/users.ts": 'router.get("/users", list);\n',
  "src/store/db.ts": "export const db = connect();\n",
};

export async function actOutDays(world: World) {
  const library = execFileSync("faketime", ["now", "printenv", "LD_PRELOAD"], { encoding: "utf8" }).trim();
  const setClock = (minutesAgo: number) => world.home.write({ clock: `-${Math.round(minutesAgo * 60)}\n` });
  const faking = {
    LD_PRELOAD: library.replace("libfaketime.so", "libfaketimeMT.so"),
    FAKETIME_TIMESTAMP_FILE: world.home.at("clock"),
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    NO_FAKE_STAT: "1",
  };
  setClock(25 * 1440);
  Object.assign(world.env, faking);
  await world.serve();
  for (const name of Object.keys(faking)) delete world.env[name];

  const project = world.project(repo, FILES);
  project.write({ ".env": "KEY=1\n", "certs/dev.key": "key\n", "node_modules/a/index.js": "" });
  project.write({ "public/logo.png": readFileSync(join(ROOT, "icons", "tray", "watching.png")) });
  const web = world.project("web", { "index.html": "<main></main>\n" });
  for (const folder of [project, web, world.project("notes", { "ideas.md": "# Ideas\n" })])
    await world.ok(["add", folder.path]);
  await world.ok(["pause", "notes"]);

  const claude = await world.client("claude-code");
  const [first, second] = [
    await Assistant.connect(world, claude),
    await Assistant.connect(world, await world.client("cursor")),
  ];
  const save = async (minutesAgo: number, files: Record<string, string>, into: Folder = project) => {
    setClock(minutesAgo);
    into.write(files);
    await first.ok("git_command", { repo: into.path, command: "log -1 --oneline" });
  };
  const type = async (minutesAgo: number, path: string, saves: number) => {
    for (let n = 0; n < saves; n++) {
      const line = path.endsWith(".md") ? `- Note ${minutesAgo}.${n}` : `router.use("/v${n}", limit(${minutesAgo}));`;
      await save(minutesAgo - n * 0.8, { [path]: `${project.read(path)}${line}\n` });
    }
  };
  const session = async (by: Assistant, minutesAgo: number, description: string) => {
    setClock(minutesAgo);
    const { sessionId } = (await by.ok("start_session", { repo, description })).facts;
    return (outcome: string, notes?: string) => by.ok("end_session", { sessionId, outcome, notes });
  };
  const runTests = async () => {
    const run = await first.request("run_command", { repo, command: "npm test" });
    await world.ok(["approve", run.confirm_token]);
    await first.redeem("run_command", run);
  };

  for (let day = 24; day > 1; day--) {
    if (day % 7 < 2) continue;
    await type(day * 1440, "src/routes/users.ts", 2 + ((day * 5) % 9));
    if (day % 3 > 0) continue;
    const end = await session(second, day * 1440 - 30, `Tune the rate limits, round ${9 - day / 3}`);
    await type(day * 1440 - 31, "src/routes/login.ts", 5);
    await end("worked");
  }
  await type(1410, "README.md", 7);
  await type(1375, "src/store/db.ts", 3);
  await type(560, "src/routes/users.ts", 4);
  await type(470, "README.md", 2);
  await type(390, "src/store/db.ts", 9);

  const endRaise = await session(second, 300, "Raise the HTTP timeout");
  for (const seconds of [20, 30, 60])
    await save(300 - seconds / 10, { "src/http.ts": http(`timeout: ${seconds}_000`) });
  await endRaise("worked", "Raised the agent's timeout to a minute.");
  await save(250, { "src/http.ts": FILES["src/http.ts"] });
  await save(140, { "index.html": "<main>Hello</main>\n" }, web);
  await save(120, { "src/auth/token.test.ts": tests() });

  setClock(110);
  await first.ok("recall", { repo, query: "timeout" });
  await first.ok("what_changed", { repo });
  await first.ok("read_file", { repo, path: "src/routes/users.ts", start_line: 1, end_line: 20 });
  await runTests();

  const talk = new Conversation(world, project);
  setClock(80);
  await talk.asked("Fix auth timeout");
  await talk.edits("src/auth/token.ts", "< Date.now()", "<= Date.now()");
  await talk.sees("failed", "1 failed: renews a token");
  setClock(77);
  await talk.says("Tokens now renew on the boundary too, but one test still fails.");
  world.git(project.path, "add", "src");
  world.git(project.path, "commit", "--quiet", "--message", "Renew tokens on the boundary");
  await type(60, "README.md", 2);
  setClock(40);
  await talk.asked("Allow for clock skew on refresh");
  await talk.writes("src/auth/config.ts", config("export const SKEW_MS = 5_000;\n"));
  await talk.edits("src/auth/token.ts", "{ RETRIES }", "{ RETRIES, SKEW_MS }");
  await talk.edits("src/auth/token.ts", "expiresAt <=", "expiresAt - SKEW_MS <=");
  await talk.writes("src/auth/token.test.ts", tests(SKEW_TEST));
  await talk.sees("passed", "12 passed");
  setClock(38);
  await talk.says("Tokens expired in flight, because the issuer's clock runs ahead. They now renew 5 s early.");
  await talk.ends();
  await second.call("run_command", { repo, command: "make deploy" });
  await type(6, "src/routes/login.ts", 6);

  setClock(0);
  await world.stop();
  return { project, claude };
}
