import { expect, test } from "vitest";
import { asSentence, stepsInWindow } from "./messages";

test.each([
  ["Nothing was overwritten. what_changed with since and until shows what to edit.", "Nothing was overwritten."],
  ["It has to be resumed first. The person can do that from the tray.", "It has to be resumed first."],
  ["`belay pending` lists the requests that wait for you.", ""],
  ["Check the path. Or set BELAY_HOME to src/a.rs.", "Check the path. Or set BELAY_HOME to src/a.rs."],
])("of %j the window shows %j", (step, shown) => {
  expect(stepsInWindow(step)).toBe(shown);
});

test("a sentence gets its capital, and a name does not", () => {
  const texts = ["the folder is missing", "src/auth is not there", "api is starting", "a.txt changed"];
  expect(texts.map(asSentence)).toEqual(["The folder is missing", ...texts.slice(1)]);
});
