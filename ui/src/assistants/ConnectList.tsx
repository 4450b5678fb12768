import { useState } from "react";
import { ON_EACH_VIEW, useAction, useCall, useCallAction } from "../api/queries";
import { call } from "../api/tauri";
import type { Assistant, GuardLevel } from "../api/types";
import { asSentence } from "../format/messages";
import { dayAndClock } from "../format/time";
import { Button, Check, Choice } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Notice, Notices, Problem } from "../parts/Notice";

const GUARD_LEVELS: [GuardLevel, string][] = [
  ["off", "Guard off"],
  ["loss", "Ask before a loss"],
  ["all", "Ask before a loss, and its own questions"],
];

/** The assistants that Belay can set up by itself, those on this machine first. */
export function ConnectList() {
  const { data, error } = useCall("assistants", {}, ON_EACH_VIEW);
  const [showAll, setShowAll] = useState(false);
  if (!data) return <Problem error={error} />;
  const here = data.assistants.filter((assistant) => assistant.installed || assistant.connected);
  const others = data.assistants.filter((assistant) => !here.includes(assistant));
  return (
    <ul className="box" aria-label="Assistants">
      {(showAll ? [...here, ...others] : here).map((assistant) => (
        <AssistantRow key={assistant.name} assistant={assistant} />
      ))}
      {!showAll && others.length > 0 && (
        <li className="row">
          <p className="grow muted">Not found on this machine: {others.map(({ title }) => title).join(", ")}.</p>
          <Button onClick={() => setShowAll(true)}>Show them</Button>
        </li>
      )}
    </ul>
  );
}

function standing({ connected, installed, hooks, last_call, hooks_last_heard }: Assistant): string {
  const called = last_call
    ? `Last call ${dayAndClock(last_call)}`
    : "Waiting for its first call: restart it, and ask what changed today";
  const heard = hooks_last_heard ? `hooks last heard ${dayAndClock(hooks_last_heard)}` : hooks && "hooks not heard yet";
  return [connected ? called : installed ? "Installed" : "Not found", heard].filter(Boolean).join(" · ");
}

function AssistantRow({ assistant }: { assistant: Assistant }) {
  const { name, title, connected, problem, outdated, left_to_do, supports_hooks, last_call } = assistant;
  const [wantsHooks, setWantsHooks] = useState(true);
  const hooks = connected ? assistant.hooks : supports_hooks && wantsHooks;
  const [wantsGuard, setWantsGuard] = useState(true);
  const offersGuard = !connected && hooks && assistant.guard !== null;
  const guard = offersGuard ? (wantsGuard ? "loss" : "off") : null;
  const setGuard = useCallAction("set_guard");
  const change = useAction((connect: boolean) =>
    connect
      ? call("connect", { assistant: name, hooks, guard, print: false })
      : call("disconnect", { assistant: name }),
  );
  const notes = change.data?.notes.filter((note) => !left_to_do.includes(note)) ?? [];
  return (
    <li className="stack" aria-label={title}>
      <div className="row">
        <div className="grow">
          <p className="row">
            <strong title={assistant.settings_file}>{title}</strong>
            {connected && !problem && (
              <Badge tone={last_call ? "good" : "busy"}>{last_call ? "working" : "connected"}</Badge>
            )}
          </p>
          <p className="small muted">{standing(assistant)}</p>
        </div>
        {!connected && supports_hooks && (
          <Check checked={wantsHooks} onChange={setWantsHooks}>
            Remember its sessions (hooks)
          </Check>
        )}
        <Button
          className={connected ? undefined : "primary"}
          disabled={change.isPending}
          onClick={() => change.mutate(!connected)}
        >
          {connected ? "Disconnect" : "Connect"}
        </Button>
      </div>
      {offersGuard && (
        <Check checked={wantsGuard} onChange={setWantsGuard}>
          Ask me before it destroys what Belay could not bring back
        </Check>
      )}
      {connected && hooks && assistant.guard && (
        <div className="row">
          <Choice
            label="Guard"
            value={assistant.guard}
            options={GUARD_LEVELS}
            onChange={(level) => setGuard.mutate({ name, level })}
          />
        </div>
      )}
      {problem && (
        <Notice tone="warn" action={connected && <Button onClick={() => change.mutate(true)}>Repair</Button>}>
          {asSentence(problem)}
        </Notice>
      )}
      {outdated && (
        <Notice tone="warn" action={<Button onClick={() => change.mutate(true)}>Update</Button>}>
          Its settings are not those that this Belay writes. Updating brings its hooks and allow rules up to date.
        </Notice>
      )}
      <Notices tone="warn" texts={left_to_do} />
      <Problem error={change.error ?? setGuard.error} />
      <Notices texts={setGuard.data?.notes.filter((note) => !left_to_do.includes(note)) ?? []} />
      {!last_call && <Notices texts={notes} />}
    </li>
  );
}
