import { ChevronLeft, ChevronRight, Maximize2, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { shell } from "../api/tauri";
import type { RequestState } from "../api/types";
import { IconButton } from "../parts/controls";
import { Problem } from "../parts/Notice";
import { useQueue } from "./queue";
import { RequestCard } from "./RequestCard";

/** How long the prompt goes on showing a request that needs the person no more. Bad news stays longer. */
const LINGER_MS: Partial<Record<RequestState, number>> = {
  denied: 300,
  done: 1500,
  approved: 4000,
  expired: 6000,
  stale: 8000,
  failed: 8000,
  interrupted: 8000,
};

export function Prompt() {
  const { requests, error, shown, show, moveOn } = useQueue();
  const open = [...(requests?.pending ?? []), ...(requests?.running ?? [])].map((request) => request.confirm_token);
  const place = shown ? open.indexOf(shown.confirm_token) : -1;
  const step = (by: number) => show(open[(place + by + open.length) % open.length] as string);
  const dismiss = () => shell.closePrompt(open);

  const leave = useEffectEvent(() => {
    const next = requests?.pending[0] ?? requests?.running.find((request) => request.state === "running");
    if (next) show(next.confirm_token);
    else shell.closePrompt([]);
  });
  const wentWrong = shown?.exit_code || shown?.warnings.length;
  const linger = shown ? LINGER_MS[wentWrong ? "failed" : shown.state] : requests && 0;
  const waiting = requests?.pending.length;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a request that kept the prompt from closing starts the wait anew
  useEffect(() => {
    if (linger === undefined) return undefined;
    const timer = setTimeout(leave, linger);
    return () => clearTimeout(timer);
  }, [linger, shown?.confirm_token, waiting]);

  const page = useRef<HTMLElement>(null);
  useEffect(() => {
    const observer = new ResizeObserver(() => {
      if (page.current?.querySelector(".diff, [role=alert]")) shell.fitPrompt(page.current.offsetHeight);
    });
    observer.observe(page.current as HTMLElement);
    return () => observer.disconnect();
  }, []);

  const controls = (
    <span className="prompt-controls">
      {open.length > 1 && (
        <>
          <IconButton icon={ChevronLeft} label="Previous request" onClick={() => step(-1)} />
          <span className="fixed small">{place < 0 ? `${open.length} more` : `${place + 1} of ${open.length}`}</span>
          <IconButton icon={ChevronRight} label="Next request" onClick={() => step(1)} />
        </>
      )}
      <IconButton icon={Maximize2} label="Review in the window" onClick={() => shell.reviewInWindow().then(dismiss)} />
      <IconButton icon={X} label="Decide later" onClick={dismiss} />
    </span>
  );
  return (
    <main ref={page} className="prompt" onKeyDown={(event) => event.key === "Escape" && dismiss()}>
      <h1 className="for-readers">Belay: a request</h1>
      <Problem error={error} action={controls} />
      {shown && <RequestCard key={shown.confirm_token} request={shown} controls={controls} onDecided={moveOn} />}
    </main>
  );
}
