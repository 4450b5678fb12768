// The review of an assistant's work: a whole session, or one of its turns.
import { Lightbulb } from "lucide-react";
import { useAction, useCall } from "../api/queries";
import { call } from "../api/tauri";
import type { Applied, HintKind, SessionInfo, TurnInfo } from "../api/types";
import { facts, shortId } from "../format/amounts";
import { clock, dayAndClock, duration } from "../format/time";
import { Button } from "../parts/controls";
import { Confirm, Opener } from "../parts/Dialog";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { Prose } from "../parts/Prose";
import { BackToLastPass } from "./BackToLastPass";
import { Changes } from "./Changes";
import { CommitDialog } from "./CommitDialog";
import { Commands, type DetailProps, shared } from "./Detail";
import { promptOf, SessionBadge, TurnBadge, turnName } from "./labels";

type WorkProps = DetailProps & { onApplied: (applied: Applied) => void };

const HINTS: Record<HintKind, string> = {
  repeated_attempt: "Belay warned it of an earlier attempt",
  mended_before: "Belay told it what mended this failure before",
  changed_meanwhile: "Belay told it what had changed since its last turn",
  passed_earlier: "Belay told it where these tests last passed",
};

/** A session goes on after it was chosen. */
function useCurrent(repo: string, chosen: SessionInfo): SessionInfo {
  return useCall("sessions", { repo, limit: 100 }).data?.sessions.find(({ id }) => id === chosen.id) ?? chosen;
}

function WorkButtons({ work, noun, ...props }: { work: Pick<SessionInfo, "id" | "goal">; noun: string } & WorkProps) {
  return (
    <>
      <Button onClick={() => props.onRecover({ kind: "undo", session: work })}>Undo {noun}…</Button>
      <Opener label="Commit…">
        {(close) => (
          <CommitDialog repo={props.repo} session={work.id} noun={noun} onCommitted={props.onApplied} onClose={close} />
        )}
      </Opener>
    </>
  );
}

export function TurnDetail({
  session: itsSession,
  turn: chosen,
  ...props
}: { session: SessionInfo; turn: TurnInfo } & WorkProps) {
  const { repo, path, onRecover } = props;
  const session = useCurrent(repo, itsSession);
  const turn = session.turns.find(({ id }) => id === chosen.id) ?? chosen;
  const work = { id: turn.id, goal: promptOf(turn) };
  const took = turn.ended && duration(Date.parse(turn.ended) - Date.parse(turn.started));
  const before = `As it was before ${turnName(turn).toLowerCase()}`;
  const goBack = useAction(async () => {
    const diff = await call("work_diff", { repo, session: turn.id });
    if (diff.from) onRecover({ kind: "restore", points: [[diff.from, before]], paths: [] });
  });
  return (
    <Changes
      {...shared(props)}
      title={work.goal}
      about={
        <>
          <TurnBadge turn={turn} /> {facts(turnName(turn), session.client, dayAndClock(turn.started), took)}
        </>
      }
      controls={<WorkButtons {...props} work={work} noun="turn" />}
      between={{ repo, path, session: turn.id, isRunning: !turn.ended }}
      names={[before, "As the turn left it"]}
      onTakeBack={(part) => onRecover({ kind: "undo", session: work, part })}
    >
      {turn.prompt && turn.prompt.trim() !== work.goal && (
        <details className="run">
          <summary>The whole prompt</summary>
          <Prose text={turn.prompt} />
        </details>
      )}
      <Prose text={turn.closing_words ?? ""} />
      <Commands runs={turn.result ? [turn.result] : []} />
      {turn.hints.map(({ kind, text, time }) => (
        <details key={`${time} ${kind}`} className="run hint">
          <summary>
            <Lightbulb /> {HINTS[kind]} <span className="small muted">{clock(time)}</span>
          </summary>
          <Prose text={text} />
        </details>
      ))}
      <div className="row wrap session-links">
        <Button className="link" onClick={() => goBack.mutate()}>
          Go back to before this turn…
        </Button>
        {turn.result?.result === "failed" && <BackToLastPass {...props} />}
      </div>
      <Problem error={goBack.error} />
    </Changes>
  );
}

export function SessionDetail({ session: chosen, ...props }: { session: SessionInfo } & WorkProps) {
  const session = useCurrent(props.repo, chosen);
  const work = { id: session.id, goal: session.goal };
  const { repo, path } = props;
  const took = session.ended && duration(Date.parse(session.ended) - Date.parse(session.started));
  return (
    <Changes
      {...shared(props)}
      title={session.goal || "A session"}
      about={
        <>
          <SessionBadge session={session} /> {facts(session.client, dayAndClock(session.started), took)}
        </>
      }
      controls={<WorkButtons {...props} work={work} noun="session" />}
      between={{ repo, path, session: session.id, isRunning: !session.ended }}
      onTakeBack={(part) => props.onRecover({ kind: "undo", session: work, part })}
      names={["As it was before the session", "As the session left it"]}
    >
      {session.reverted && session.outcome && (
        <p className="muted">The assistant reported “{session.outcome}”, but its changes were later taken back.</p>
      )}
      <Prose text={session.notes ?? ""} />
      {session.commits.map(({ id, subject }) => (
        <p key={id} className="muted">
          Committed in <code>{shortId(id)}</code> <Plain oneLine>{subject}</Plain>
        </p>
      ))}
      <Commands runs={session.commands} />
      <div className="row wrap session-links">
        {session.result?.result === "failed" && <BackToLastPass {...props} />}
        <Button className="link" onClick={() => props.onFilter({ session: session.id })}>
          Show only this session
        </Button>
        <DeleteText session={session.id} />
      </div>
    </Changes>
  );
}

export function DeleteText({ session }: { session: string }) {
  return (
    <Opener className="link" label="Delete its text…">
      {(close) => (
        <Confirm
          title="Delete this session's text"
          verb="Delete for good"
          perform={() => call("forget_session", { session })}
          onClose={close}
        >
          <p>Its prompts, notes and command output are deleted. Its snapshots stay.</p>
        </Confirm>
      )}
    </Opener>
  );
}
