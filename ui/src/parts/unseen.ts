/** Text to show as it is, or a label in place of something that would not be seen. */
export type Piece = { text: string; unseen: boolean };

// Controls, format and direction marks, blank letters, and every space but the plain one. Tabs and line feeds aside.
const INVISIBLE = String.raw`(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const IN_TEXT = new RegExp(`(${INVISIBLE})`, "u");
// In a command, blank space can also push what matters out of sight.
const IN_ONE_LINE = new RegExp(String.raw`(${INVISIBLE}|\n+|\t+| {8,})`, "u");

const NAMES: Record<string, string> = { "\n": "LF", "\r": "CR", "\t": "TAB", " ": "SPACE" };

function label(run: string): string {
  const characters = [...run];
  const code = (run.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  const name = NAMES[run.charAt(0)] ?? `U+${code}`;
  return characters.length > 1 ? `${name}×${characters.length}` : name;
}

export function revealUnseen(text: string, oneLine = false): Piece[] {
  return text
    .split(oneLine ? IN_ONE_LINE : IN_TEXT)
    .map((part, index) => (index % 2 ? { text: label(part), unseen: true } : { text: part, unseen: false }))
    .filter((piece) => piece.text !== "");
}
