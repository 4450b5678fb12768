// Sound inputs for each parser, and the ways in which the fuzzer spoils them. PROJECT stands for the project's folder.
import { inputOf, type Step } from "../assistants/sent.ts";
import type { Chance } from "./chance.ts";

/** `quote` makes a text fit inside one of the samples' strings. */
export type Corpus = { samples: string[]; pieces: string[]; quote?: (text: string) => string };

const words = (text: string) => text.trim().split(/\s+/);
const quote = (text: string) => JSON.stringify(text).slice(1, -1);
const NUMBERS = words("0 00 1 12 24 31 60 9999 19998 2147483648 4294967296 9223372036854775807 18446744073709551616");
const AWKWARD = [
  ...words(
    "é İ ß ﬁ 日本 😀 e\u0301 \u202e \u200d \u001b[31m - -- . : , ' \" \\ % * ? [ ] { } ( ) ^ @ = + 0 -1 1.5 1e99",
  ),
  ...NUMBERS,
  ...["", " ", "\t", "\n", "\r\n", "\0", "\ufeff", "\u00a0", "a".repeat(300), "語".repeat(6000)],
];

/** Even a parser that fails must not be led out of the test's own folder. */
const leavesTheTest = (input: string) =>
  /(^|[\s="':,[]|-\w)[/\\]+(?![nu"])|(^|["'])~/.test(input) || /\.\..*\.\./s.test(input);

export function mangle(chance: Chance, corpus: Corpus): string {
  const split = (text: string) => [...(text.match(/[\p{L}\d_]+|./gsu) ?? [])];
  const parts = split(chance.pick(corpus.samples));
  // Most rough changes are refused at the first hurdle, so half of the inputs only gain something between words.
  const isGentle = chance.oneIn(2);
  for (let changes = chance.pick([1, 1, 2, 4]); changes > 0; changes--) {
    const numbers = parts.flatMap((part, at) => (/\d/.test(part) ? [at] : []));
    if (numbers.length > 0 && chance.oneIn(3)) {
      const at = chance.pick(numbers);
      parts[at] = parts[at]?.replace(/\d+/, chance.pick(NUMBERS)) ?? "";
      continue;
    }
    if (isGentle) {
      const gaps = parts.flatMap((part, at) => (part === " " ? [at] : []));
      const added = corpus.quote ? corpus.quote(chance.pick(AWKWARD)) : chance.pick(corpus.pieces);
      parts.splice(chance.pick(corpus.quote ? gaps : [...gaps, parts.length]) ?? parts.length - 2, 0, added);
      continue;
    }
    const at = chance.below(parts.length + 1);
    const part = parts[at] ?? "";
    const [removed, added] = chance.pick<[number, string]>([
      [0, chance.pick(AWKWARD)],
      [1, chance.pick(AWKWARD)],
      [0, chance.pick(corpus.pieces)],
      [1, chance.pick(corpus.pieces)],
      [1, chance.pick(split(chance.pick(corpus.samples)))],
      [1, [...part].slice(0, -1).join("")],
      [1, part.toUpperCase()],
      [0, part],
    ]);
    parts.splice(at, removed, added);
    if (chance.oneIn(8)) parts.push(chance.pick(corpus.pieces));
  }
  const input = parts.join("");
  return leavesTheTest(input) ? mangle(chance, corpus) : input;
}

export const GIT: Corpus = {
  samples: [
    "log --oneline -5",
    "log -p --all -S one -- src",
    "log -L 1,1:src/app.ts",
    "log --format='%h %an %s' --since='2 days ago' HEAD~1..HEAD",
    "diff HEAD~1 --stat",
    "diff -U1 HEAD -- src/app.ts",
    "show HEAD:src/app.ts",
    "show HEAD",
    "blame -L1,1 src/app.ts",
    "grep -n -e KEY -e export HEAD",
    "status --short",
    "shortlog -sn",
    "ls-files -s",
    "ls-tree -r HEAD",
    "cat-file -p HEAD^{tree}",
    "rev-list --count --objects HEAD",
    "rev-parse --short HEAD",
    "describe --always",
    "show-branch",
    "branch -a",
    "tag -l",
  ],
  pieces: words(`
    -p -z -R -M -C -c -m -w -v -a -n1 -U0 -G. -SKEY -- --all --raw --binary --patch --cached --follow --full-diff --graph
    --word-diff --name-only --no-index --untracked --no-exclude-standard --textconv --ext-diff --output=out --out=out
    --contents=.env --relative=src --format=%B --line-prefix=x --no-prefix --src-prefix=x --end-of-options --batch
    -f -O -d new-name .env :.env :0:.env HEAD:.env HEAD: HEAD:./.env -L1,1:.env *.env :(icase).ENV :!src :(top)
    link/file ../beside/file now @ @{1} HEAD^2 HEAD^! HEAD^@ HEAD...now
  `).map((word) => ` ${word} `),
};

export const TIMES: Corpus = {
  samples: [
    "2 hours ago",
    "an hour and 5 minutes ago",
    "2.days.ago",
    "90m",
    "last week",
    "yesterday at 2:30 pm",
    "3pm on Monday",
    "today 00:00:01.5 UTC",
    "2026-03-29 02:30 Europe/Berlin",
    "2026-03-14T09:26:05-05:00",
    "9999-12-31",
    "0000-01-01",
    "HEAD~1",
    "now",
  ],
  pieces: words("ago last past years months ns noon am T Z :60 24:00 19999 -009999 ~9 ^{tree} ^2 @{1} :src s-1 abcd"),
};

export const PATHS: Corpus = {
  samples: [
    "src/app.ts",
    "./src/",
    "docs/é 日本.md",
    "PROJECT/src/app.ts",
    ".env",
    "link/file",
    "../beside/file",
    "**/*",
  ],
  pieces: words("/ // /./ ../ .. .git .GIT git~1 .git/config .env link C: NUL ::$DATA %2e ** {a,b} [!a] ! PROJECT/"),
};

const hook = (assistant: string, step: Step, event: string, changes: object = {}) =>
  JSON.stringify({ ...inputOf(assistant, step, event, { project: "PROJECT", home: "PROJECT/.." }), ...changes });
const secretCommand = { tool_input: { command: "API_KEY=abc123 npm test -- --grep 'a b'" } };
const secretPrompt = { prompt: "Fix the login, with password: hunter22 and Bearer abcdefgh12345678" };
const cursor = { cursor_version: "2", conversation_id: "two", workspace_roots: ["PROJECT"] };

export const HOOKS: Corpus = {
  quote,
  samples: [
    hook("claude-code", "start", "SessionStart"),
    JSON.stringify({ hook_event_name: "sessionStart", ...cursor }),
    hook("claude-code", "start", "UserPromptSubmit", secretPrompt),
    hook("claude-code", "passing command", "PreToolUse", secretCommand),
    hook("claude-code", "passing command", "PostToolUse", secretCommand),
    hook("codex", "failing command", "PostToolUse", secretCommand),
    hook("claude-code", "failing command", "PostToolUseFailure", secretCommand),
    hook("gemini", "failing command", "AfterTool", secretCommand),
    hook("claude-code", "edit", "PostToolUse"),
    hook("codex", "edit", "PostToolUse"),
    hook("claude-code", "end", "Stop"),
    hook("claude-code", "end", "SessionEnd"),
  ],
  pieces: [...words(String.raw`null true [] {} \n \u0000 \ud800 \r ../ token= Exit -----BEGIN sk- ghp_ a:b@c`), " "],
};

export const IMPORTS = {
  shadowgit: {
    samples: ['[{"name": "site", "path": "site"}]', '[\r\n{"path": "./site/", "name": ""}, // old\r\n{"name": "x"},]'],
    pieces: [...words(String.raw`null true [] {} \n \u0000 \ud800 "path":"list", {"path":"site"}, [[[[[[`), " "],
  },
  otama: {
    samples: [
      '[projects]\nproject_roots = ["site"]\nmax_file_bytes = 200000\n',
      "[projects]\r\ncommand_timeout_seconds = 120\r\nconfirmation_ttl_seconds = 120\r\nallowed_commands = ['npm test']",
    ],
    pieces: [
      ...words(String.raw`true [] {} nan inf 1979-05-27 0x7fffffffffffffff \u0000 """ [projects] [[a]] a.b=1 #`),
      "\n",
    ],
  },
} satisfies Record<string, Corpus>;
