import "./welcome.css";
import { type ReactNode, useState } from "react";
import logo from "../../../icons/belay.svg";
import { useAction } from "../api/queries";
import { shell } from "../api/tauri";
import type { Status } from "../api/types";
import { Section } from "../app/Page";
import { ConnectList } from "../assistants/ConnectList";
import { number } from "../format/amounts";
import { inWindow } from "../format/messages";
import { Button, Check } from "../parts/controls";
import { Badge, Meter } from "../parts/figures";
import { Notice, Problem } from "../parts/Notice";
import { Path } from "../parts/Plain";
import { AddRepoForm } from "../repos/AddRepo";
import { shareRead, stateOf } from "../repos/state";

const TONES = {
  reading: "busy",
  watching: "good",
  polling: "good",
  paused: "plain",
  offline: "bad",
  failing: "bad",
} as const;

export function Welcome({ status, problems, onDone }: { status: Status; problems: ReactNode; onDone: () => void }) {
  const [atLogin, setAtLogin] = useState(true);
  const [searched, setSearched] = useState(false);
  const finish = useAction(() => shell.setStartAtLogin(atLogin));
  return (
    <main className="welcome">
      {problems}
      <div className="scroll grow">
        <div className="page">
          <header className="row">
            <img src={logo} alt="" />
            <div>
              <h1>Welcome to Belay</h1>
              <p className="muted">
                It keeps every save of your projects, gives assistants that memory, and holds their writes until you
                approve. Nothing leaves this machine.
              </p>
            </div>
          </header>
          <Section title="1. Choose what to record" about="A project's folder, or the folder that holds your projects.">
            <AddRepoForm onAdded={(name) => setSearched(name === undefined)} />
            {status.spares_notice && <Notice live={false}>{status.spares_notice}</Notice>}
            {searched && status.repos.length === 0 && (
              <Notice>No git repository has been found there so far. Each will be listed here when it is.</Notice>
            )}
            {status.repos.length > 0 && (
              <ul className="box" aria-label="Repositories">
                {status.repos.map((repo) => (
                  <li key={repo.name} className="field">
                    <div className="row">
                      <strong className="fixed">{repo.name}</strong>
                      <span className="grow muted row">
                        <Path>{repo.path}</Path>
                      </span>
                      {repo.progress && (
                        <span className="small muted fixed">
                          {number(repo.progress.done)} of {number(repo.progress.total)}
                        </span>
                      )}
                      <Badge tone={TONES[repo.state]}>{stateOf(repo)}</Badge>
                    </div>
                    {repo.state === "reading" && <Meter label={`Reading ${repo.name}`} share={shareRead(repo)} />}
                    {repo.problem && <p className="small muted">{inWindow(repo.problem)}</p>}
                  </li>
                ))}
              </ul>
            )}
          </Section>
          <Section title="2. Connect an assistant" about="Belay adds one entry to its settings, and keeps a backup.">
            <ConnectList />
          </Section>
        </div>
      </div>
      <div className="welcome-foot row">
        <Check checked={atLogin} onChange={setAtLogin}>
          Start Belay at login, so that no save is missed
        </Check>
        <Problem error={finish.error} />
        <Button className="primary" onClick={() => finish.mutate(undefined, { onSuccess: onDone })}>
          {status.repos.length ? "Open the timeline" : "Skip for now"}
        </Button>
      </div>
    </main>
  );
}
