// How well `recall` finds an earlier conversation, and how often it says that there was none.
// Each project in bench/conversations/ is played through the real hooks, with a commit after each conversation.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { type Folder, ROOT, World } from "../tests/clients/belay.ts";
import { Conversation } from "../tests/clients/conversation.ts";
import { Assistant } from "../tests/clients/mcp.ts";
import { type Answer, byBm25, byRecall, scored } from "./answers.ts";

type Run = { command: string; exit: number; output: string };
type Turn = { asks: string; writes?: Record<string, string>; runs?: Run[]; says: string };
type Project = { about: string; conversations: Turn[][]; questions: { asks: string; conversations: number[] }[] };

const FOLDER = join(ROOT, "bench/conversations");
const repo = "project";

async function play(conversation: Conversation, project: Folder, turns: Turn[]): Promise<void> {
  for (const { asks, writes = {}, runs = [], says } of turns) {
    await conversation.asked(asks);
    for (const [path, lines] of Object.entries(writes)) {
      await conversation.writes(path, `${existsSync(project.at(path)) ? project.read(path) : ""}${lines}\n`);
    }
    for (const { command, exit, output } of runs) await (await conversation.beginsCommand(command, exit, output))();
    await conversation.says(says);
  }
  await conversation.ends();
}

function textOf({ asks, writes = {}, runs = [], says }: Turn): string {
  return [asks, ...Object.entries(writes).flat(), ...runs.flatMap((run) => [run.command, run.output]), says].join("\n");
}

test.for(readdirSync(FOLDER))("%s", async (name) => {
  const set: Project = JSON.parse(readFileSync(join(FOLDER, name), "utf8"));
  const [world, project] = await World.watching(repo, { "README.md": "# Project\n" });
  const numbers = new Map<string, string>();
  for (const [number, turns] of set.conversations.entries()) {
    await play(new Conversation(world, project, `talk-${number}`), project, turns);
    const { sessions } = await world.json<{ sessions: { id: string }[] }>(["sessions", repo]);
    numbers.set(sessions[0]?.id ?? "", String(number));
    if (!world.git(project.path, "status", "--porcelain")) continue;
    world.git(project.path, "add", "--all");
    world.git(project.path, "commit", "--message", turns.at(-1)?.says.split(". ")[0] ?? "");
    numbers.set(world.git(project.path, "rev-parse", "HEAD").slice(0, 7), String(number));
  }

  const assistant = await Assistant.connect(world, await world.client("bench"));
  const recall = async (query: string) => (await assistant.ok("recall", { repo, query })).text;
  while ((await recall("first")).includes("still being built")) await sleep(100);
  const questions = set.questions.map(({ asks, conversations }) => ({ asks, right: conversations.map(String) }));
  const numberOf = (id: string) => numbers.get(id) ?? numbers.get(id.slice(0, 7)) ?? id;
  const answers: Answer[] = [];
  for (const question of questions) answers.push(await byRecall(recall, question, numberOf));

  const records = set.conversations.map((turns, at): [string, string] => [String(at), turns.map(textOf).join("\n")]);
  console.log(set.about);
  console.table({
    recall: scored(questions, answers),
    "BM25 on the same text": scored(questions, await byBm25(world, records, questions)),
  });
});
