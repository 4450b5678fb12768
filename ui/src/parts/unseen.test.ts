import { expect, test } from "vitest";
import { revealUnseen } from "./unseen";

const shown = (text: string, oneLine = false) =>
  revealUnseen(text, oneLine)
    .map((piece) => (piece.unseen ? `[${piece.text}]` : piece.text))
    .join("");

test.each([
  ["\u202E", "U+202E"],
  ["\u2066", "U+2066"],
  ["\u200B", "U+200B"],
  ["\u00A0", "U+00A0"],
  ["\u3164", "U+3164"],
  ["\u2028", "U+2028"],
  ["\u001B", "U+001B"],
  ["\u{E0041}", "U+E0041"],
  ["\r", "CR"],
])("%j is shown as %s", (character, label) => {
  expect(shown(`a${character}b`)).toBe(`a[${label}]b`);
});

test("ordinary text in any script is left alone", () => {
  const text = "café\t日本語 שלום 🧗\n          next";
  expect(shown(text)).toBe(text);
});

test("blank space cannot push the rest of a command out of sight", () => {
  expect(shown(`npm test${" ".repeat(300)}--more${"\n".repeat(40)}end`, true)).toBe(
    "npm test[SPACE×300]--more[LF×40]end",
  );
});
