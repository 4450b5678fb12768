import { expect, test } from "vitest";
import { asSentence, inWindow, stepsInWindow } from "./messages";

test.each([
  ["Nothing was overwritten. what_changed with since and until shows what to edit.", "Nothing was overwritten."],
  ["It has to be resumed first. The person can do that from the tray.", "It has to be resumed first."],
  ["`belay pending` lists the requests that wait for you.", ""],
  ["Check the path. Or set BELAY_HOME to src/a.rs.", "Check the path. Or set BELAY_HOME to src/a.rs."],
  ["Purge api_keys.json or my_app/read_file.py too.", "Purge api_keys.json or my_app/read_file.py too."],
  ["Raise max_tokens. Or wait.", "Or wait."],
])("of %j the window shows %j", (step, shown) => {
  expect(stepsInWindow(step)).toBe(shown);
});

test("what happened stays, and only what to do is sifted", () => {
  expect(inWindow("`make` failed\nUse Repair. Or run `belay doctor`.")).toBe("`make` failed\nUse Repair.");
  expect(inWindow("It was moved. `belay add x` records it.")).toBe("It was moved.");
});

test("a sentence gets its capital, and a name does not", () => {
  const texts = ["the folder is missing", "src/auth is not there", "api is starting", "a.txt changed"];
  expect(texts.map(asSentence)).toEqual(["The folder is missing", ...texts.slice(1)]);
});
