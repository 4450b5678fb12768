import "./approvals.css";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { useCall, useCallAction } from "../api/queries";
import type { Request } from "../api/types";
import { facts } from "../format/amounts";
import { countdown } from "../format/time";
import { Button } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Problem } from "../parts/Notice";
import { Output } from "../parts/Output";
import { Plain } from "../parts/Plain";
import { useNow, useSet } from "../parts/state";
import { Decision } from "./Decision";
import { PreviewView } from "./PreviewView";
import { STATES } from "./states";

/** A longer summary would push the preview out of a small prompt, so the whole of it goes into the preview. */
const LONGEST_HEADING = 140;

/** The preview shows the command or the diff, and under it what would be lost, so the heading repeats neither. */
const OWN_TOOLS: Record<string, string> = {
  own_command: "Let it run this command?",
  own_edit: "Let it make this edit?",
};

type Props = { request: Request; controls?: ReactNode; onDecided: () => void };

/** Give it the token as its `key`: what was typed or ticked for one request must not carry over to the next. */
export function RequestCard({ request, controls, onDecided }: Props) {
  const { confirm_token, state } = request;
  const waiting = state === "pending";
  const summary = (waiting && OWN_TOOLS[request.tool]) || request.summary;
  const preview = useCall("preview", { confirm_token });
  const [leftOut, leaveOut] = useSet<string>();
  const long = summary.length > LONGEST_HEADING;
  return (
    <article className="request" aria-label="Request">
      <header className="request-head" data-tauri-drag-region={controls ? "deep" : undefined}>
        <div className="row muted">
          <span className="grow" title={request.folder}>
            <Plain oneLine>{facts(request.client, request.repo, request.branch)}</Plain>
          </span>
          {controls}
        </div>
        <h2>
          <Plain oneLine>{long ? `${summary.slice(0, LONGEST_HEADING)}…` : summary}</Plain>
        </h2>
        {request.task && (
          <p className="muted clip" title={request.task}>
            Task: <Plain oneLine>{request.task}</Plain>
          </p>
        )}
        <p className="row muted">
          <span className={request.can_undo ? "grow" : "grow caution"}>
            {request.can_undo ? "You can undo this afterwards." : "Belay cannot undo this."}
          </span>
          {waiting && request.expires && <Countdown created={request.created} expires={request.expires} />}
        </p>
        <p className="small muted">
          Token <code className="small">{confirm_token}</code>
        </p>
      </header>
      {preview.data ? (
        <PreviewView preview={preview.data} leftOut={leftOut} onLeaveOut={waiting ? leaveOut : undefined}>
          {long && (
            <p>
              <Plain oneLine>{summary}</Plain>
            </p>
          )}
        </PreviewView>
      ) : (
        waiting && <Problem error={preview.error} />
      )}
      {waiting ? (
        <Decision request={request} previewShown={preview.isSuccess} leftOut={leftOut} onDecided={onDecided} />
      ) : (
        <Outcome request={request} />
      )}
    </article>
  );
}

function Countdown({ created, expires }: { created: string; expires: string }) {
  const left = Date.parse(expires) - useNow(1000);
  const share = Math.max(0, left / (Date.parse(expires) - Date.parse(created)));
  return (
    <>
      <span className="fuse" style={{ transform: `scaleX(${share})` }} />
      <span className="fixed" role="timer">
        expires in {countdown(left)}
      </span>
    </>
  );
}

/** Closer to the end than this counts as following the output. */
const FOLLOWING_PX = 30;

function Outcome({ request: { confirm_token, state, output } }: { request: Request }) {
  const stop = useCallAction("stop_action");
  const box = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (output && following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [output]);
  return (
    <div className="stack decision">
      {output && (
        <Output
          ref={box}
          label="Output"
          onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
            following.current = scrollHeight - scrollTop - clientHeight < FOLLOWING_PX;
          }}
        >
          {output}
        </Output>
      )}
      <Problem error={stop.error} />
      <div className="row" role="status">
        <Badge tone={STATES[state].tone}>{state}</Badge>
        <span className="grow">{STATES[state].meaning}</span>
        {state === "running" && <Button onClick={() => stop.mutate({ confirm_token })}>Stop</Button>}
      </div>
    </div>
  );
}
