import "./approvals.css";
import { type ReactNode, useEffect, useLayoutEffect, useRef } from "react";
import { useCall, useCallAction } from "../api/queries";
import type { Request } from "../api/types";
import { facts } from "../format/amounts";
import { countdown } from "../format/time";
import { Button } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Notices, Problem } from "../parts/Notice";
import { Output } from "../parts/Output";
import { Plain } from "../parts/Plain";
import { useNow, useSet } from "../parts/state";
import { Decision } from "./Decision";
import { PreviewView } from "./PreviewView";
import { isOpen, standingOf, undoNote } from "./states";

/** A longer summary would push the preview out of a small prompt, so the whole of it goes into the preview. */
const LONGEST_HEADING = 140;

/** The preview shows the diff, and what would be lost, so the heading repeats neither. */
const OWN_EDIT = "Let it make this edit?";

type Props = { request: Request; controls?: ReactNode; onDecided: () => void };

/** Give it the token as its `key`: what was typed or ticked for one request must not carry over to the next. */
export function RequestCard({ request, controls, onDecided }: Props) {
  const { confirm_token, state } = request;
  const waiting = state === "pending";
  const preview = useCall("preview", { confirm_token });
  const heading = request.heading ?? (waiting && request.tool === "own_edit" ? OWN_EDIT : null);
  // Where its preview is no longer kept, only the summary says what the command was.
  const summary = (!preview.isError && heading) || request.summary;
  // Once it has ended, its preview tells which files were left out.
  const [hasEnded, { refetch }] = [!isOpen(state), preview];
  useEffect(() => {
    if (hasEnded) refetch({ cancelRefetch: false });
  }, [hasEnded, refetch]);
  const [leftOut, leaveOut] = useSet<string>();
  // The prompt may not read history.
  const isPrompt = controls !== undefined;
  const long = summary.length > LONGEST_HEADING;
  return (
    <article className="request" aria-label="Request">
      <header className="request-head" data-tauri-drag-region={isPrompt ? "deep" : undefined}>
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
          <span className={request.can_undo ? "grow" : "grow caution"}>{undoNote(request)}</span>
          {waiting && request.expires && <Countdown created={request.created} expires={request.expires} />}
        </p>
        <p className="small muted">
          Token <code className="small">{confirm_token}</code>
        </p>
      </header>
      {preview.isSuccess ? (
        <PreviewView
          preview={preview.data}
          repo={waiting && !isPrompt ? request.repo : undefined}
          isWritten={request.tool === "git_commit"}
          leftOut={leftOut}
          onLeaveOut={waiting ? leaveOut : undefined}
        >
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

function Outcome({ request }: { request: Request }) {
  const { confirm_token, state, output, warnings } = request;
  const { label, tone, meaning } = standingOf(request);
  const stop = useCallAction("stop_action");
  const box = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (output && following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [output]);
  return (
    <div className="stack decision">
      <div className="row" role="status">
        <Badge tone={tone}>{label}</Badge>
        <span className="grow">{meaning}</span>
        {isOpen(state) && (
          <Button onClick={() => stop.mutate({ confirm_token })}>{state === "running" ? "Stop" : "Withdraw"}</Button>
        )}
      </div>
      <Problem error={stop.error} />
      <Notices tone="warn" texts={warnings} />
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
    </div>
  );
}
