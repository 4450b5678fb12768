import { useState } from "react";
import type { GetWhy, Sighting } from "../api/types";
import { Button, Scroll } from "../parts/controls";
import { Plain } from "../parts/Plain";
import { WhyDialog } from "./WhyDialog";

/** The lines around a text that a search has found. Each one's number says why it was there. */
export function Excerpt({ repo, sighting }: { repo: string; sighting: Sighting }) {
  const [question, setQuestion] = useState<GetWhy>();
  const { path, last_seen: at } = sighting;
  const lines = sighting.excerpt.map((text, index) => ({ line: sighting.line + index, text }));
  return (
    <>
      <Scroll className="output" label="Excerpt">
        {lines.map(({ line, text }) => (
          <div key={line} className="code-line same">
            <Button
              className="gutter"
              aria-label={`Why line ${line} of this excerpt?`}
              title="Why is this line here?"
              onClick={() => setQuestion({ repo, path, line, at })}
            >
              {line}
            </Button>
            <span className="sign" />
            <code>
              <Plain>{text.trimEnd()}</Plain>
            </code>
          </div>
        ))}
      </Scroll>
      {question && <WhyDialog question={question} onClose={() => setQuestion(undefined)} />}
    </>
  );
}
