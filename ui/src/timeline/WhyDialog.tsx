// Who wrote one line, and what for.
import { useCall } from "../api/queries";
import type { GetWhy, WhyPart } from "../api/types";
import { count, facts, shortId } from "../format/amounts";
import { dayAndClock } from "../format/time";
import { Dialog } from "../parts/Dialog";
import { Notice, Problem } from "../parts/Notice";
import { Output } from "../parts/Output";
import { Plain } from "../parts/Plain";
import { Prose } from "../parts/Prose";
import { CommandLabel } from "./labels";

export function WhyDialog({ question, onClose }: { question: GetWhy; onClose: () => void }) {
  const { data, error, isPending } = useCall("why", question, { gcTime: 0 });
  return (
    <Dialog title={`Why line ${question.line} of ${question.path}?`} onClose={onClose}>
      <div className="stack padded why">
        {isPending && <p className="muted">Following the line back…</p>}
        <Problem error={error} />
        {data?.parts.map((part) => (
          <Origin key={part.line} part={part} />
        ))}
        {data?.notes.map((note) => (
          <Notice key={note}>{note}</Notice>
        ))}
      </div>
    </Dialog>
  );
}

function writerOf({ writer, turns, commit }: WhyPart): string {
  const clients = turns.map(({ client }) => client).join(" or ");
  if (commit) return `Committed by ${commit.author}`;
  if (writer === "person") return "Written by you";
  if (writer === "assistant") return `Written by ${clients || "an assistant"}`;
  return clients ? `Written by you or ${clients}` : "Belay did not see it written";
}

function Origin({ part }: { part: WhyPart }) {
  const { commit, turns, before, more_before, first_path } = part;
  return (
    <>
      <Output label="The line">{part.lines.join("\n")}</Output>
      <p>
        <strong>
          <Plain>{writerOf(part)}</Plain>
        </strong>{" "}
        <span className="muted">
          <Plain>{facts(dayAndClock(part.time), commit && shortId(commit.id), first_path && `in ${first_path}`)}</Plain>
        </span>
      </p>
      {commit && <Prose text={`${commit.subject}\n\n${commit.body}`} />}
      {turns.map((turn) => (
        <div key={turn.id} className="stack">
          <p className="small muted">You asked</p>
          <Prose text={turn.prompt} />
          {turn.closing_words && <p className="small muted">It said</p>}
          <Prose text={turn.closing_words ?? ""} />
          <p>{turn.result ? <CommandLabel run={turn.result} /> : <span className="muted">It ran no tests.</span>}</p>
        </div>
      ))}
      {before.length > 0 && (
        <>
          <p className="small muted">
            {facts("What stood there before", more_before > 0 && count(more_before, "more line"))}
          </p>
          <Output label="What stood there before">{before.join("\n")}</Output>
        </>
      )}
      {part.later.map(({ what, time }) => (
        <p key={`${time} ${what}`} className="small muted">
          <Plain>{`Later ${what}, ${dayAndClock(time)}.`}</Plain>
        </p>
      ))}
    </>
  );
}
