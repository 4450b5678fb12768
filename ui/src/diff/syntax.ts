// Loaded apart from the rest, since the grammars are most of the window's code.
import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { Token } from "./spans";

const highlighter = createLowlight(common);
highlighter.registerAlias({ xml: ["vue", "svelte"], ini: ["lock", "cfg"], json: ["json5"] });

/** Some grammars take time in the square of a line's length, and minified code gains nothing from colour. */
const LONGEST_LINE = 1000;

/** Each line's tokens, or nothing for a file of no known language. */
export function colour(path: string, lines: string[]): Token[][] | undefined {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (!highlighter.registered(language) || lines.some((line) => line.length > LONGEST_LINE)) return undefined;
  const coloured: Token[][] = [[]];
  const walk = (node: RootContent, kind: string) => {
    if (node.type === "element") {
      const own = (node.properties.className as string[]).join(" ");
      for (const child of node.children) walk(child, own);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((text, index) => {
        if (index > 0) coloured.push([]);
        if (text) coloured.at(-1)?.push({ text, kind });
      });
    }
  };
  for (const node of highlighter.highlight(language, lines.join("\n")).children) walk(node, "");
  return coloured;
}

export type Colour = typeof colour;
