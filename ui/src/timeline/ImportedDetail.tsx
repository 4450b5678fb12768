// A conversation that was read from a transcript. It has no snapshots, so there is no diff and nothing to undo.
import type { SessionInfo } from "../api/types";
import { facts } from "../format/amounts";
import { dayAndClock } from "../format/time";
import { Scroll } from "../parts/controls";
import { Notice } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { Prose } from "../parts/Prose";
import { Commands } from "./Detail";
import { DeleteText } from "./WorkDetail";

export function ImportedDetail({ session }: { session: SessionInfo }) {
  return (
    <>
      <header className="changes-head">
        <h2 title={session.goal}>
          <Plain>{session.goal}</Plain>
        </h2>
        <DeleteText session={session.id} />
        <p className="muted">{facts(session.client, dayAndClock(session.started), "imported")}</p>
      </header>
      <Scroll label="The conversation">
        <div className="stack changes-lead">
          <Notice live={false}>It was read from a transcript, so it has no snapshots to compare or undo.</Notice>
          {session.turns.map(({ id, prompt, closing_words, files, result }) => (
            <div key={id} className="stack">
              <strong>
                <Prose text={prompt ?? ""} />
              </strong>
              <Prose text={closing_words ?? ""} />
              {files.length > 0 && (
                <p className="muted">
                  <Plain>{`Edited ${files.join(", ")}`}</Plain>
                </p>
              )}
              <Commands runs={result ? [result] : []} />
            </div>
          ))}
        </div>
      </Scroll>
    </>
  );
}
