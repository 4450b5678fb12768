import { memo, useState } from "react";
import type { FileDiff } from "../api/types";
import { number } from "../format/amounts";
import { Button } from "../parts/controls";
import { Plain } from "../parts/Plain";
import type { Line } from "./rows";
import { spansOf } from "./spans";
import type { Colour } from "./syntax";
import { changedWords } from "./words";

/** Laying out a line of a megabyte would freeze the window. Of a longer one than this, both ends are shown. */
const LONGEST_SHOWN = 2000;

const CLASSES = { " ": "same", "-": "removed", "+": "added" };

export type AskWhy = (file: FileDiff, line: Line) => void;

type Props = {
  line: Line;
  file: FileDiff;
  side?: "old" | "new";
  colour?: Colour;
  onWhy?: AskWhy;
  /** In a preview, the sign of the lines that are not in the file, and so have no why. */
  unwritten?: "+" | "-";
};

export const CodeLine = memo(function CodeLine({ line, file, side, colour, onWhy, unwritten }: Props) {
  const shown = side === "old" || line.sign === "-" ? line.oldNumber : line.newNumber;
  const isRemoved = line.sign === "-";
  return (
    <div className={`code-line ${CLASSES[line.sign]}`}>
      {onWhy && line.sign !== unwritten ? (
        <Button
          className="gutter"
          aria-label={`Why ${isRemoved ? "the removed " : ""}line ${shown} of ${file.path}?`}
          title="Why is this line here?"
          onClick={() => onWhy(file, line)}
        >
          {shown}
        </Button>
      ) : (
        <span className="gutter">{shown}</span>
      )}
      <span className="sign">{line.sign}</span>
      <code>
        {line.text.length > LONGEST_SHOWN ? <LongText text={line.text} /> : <Coloured line={line} colour={colour} />}
        {line.endsUnfinished && line.sign !== " " && <span className="remark">no line break at the end</span>}
      </code>
    </div>
  );
});

function Coloured({ line, colour }: Pick<Props, "line" | "colour">) {
  const { block, text, counterpart } = line;
  if (colour && block.tokens === undefined) block.tokens = colour(block.path, block.lines) ?? null;
  const tokens = block.tokens?.[line.indexInBlock] ?? [{ text, kind: "" }];
  const ranges = counterpart === undefined || counterpart.length > LONGEST_SHOWN ? [] : changedWords(text, counterpart);
  return spansOf(tokens, ranges).map((span) => (
    <span key={span.start} className={span.changed ? `${span.kind} word` : span.kind}>
      <Plain>{span.text}</Plain>
    </span>
  ));
}

function LongText({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  if (whole) return <Plain>{text}</Plain>;
  const end = LONGEST_SHOWN / 4;
  return (
    <>
      <Plain>{text.slice(0, end)}</Plain>{" "}
      <Button onClick={() => setWhole(true)}>Show {number(text.length - 2 * end)} more characters</Button>{" "}
      <Plain>{text.slice(-end)}</Plain>
    </>
  );
}
