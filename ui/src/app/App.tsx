import "./app.css";
import { useQuery } from "@tanstack/react-query";
import { FolderPlus } from "lucide-react";
import { useState } from "react";
import { ActivityScreen } from "../activity/ActivityScreen";
import { useCall } from "../api/queries";
import { shell } from "../api/tauri";
import type { RepoStatus, Status } from "../api/types";
import { ApprovalsScreen } from "../approvals/ApprovalsScreen";
import { AssistantsScreen } from "../assistants/AssistantsScreen";
import { Button } from "../parts/controls";
import { Empty, Notice, Notices, Problem } from "../parts/Notice";
import { AddRepoButton } from "../repos/AddRepo";
import { MoveNotices } from "../repos/MoveNotices";
import { useDraft } from "../settings/draft";
import { SettingsScreen } from "../settings/SettingsScreen";
import { RepoScreen } from "../timeline/RepoScreen";
import { Welcome } from "../welcome/Welcome";
import { lossInRoute, repoRoute, useRoute } from "./route";
import { Sidebar } from "./Sidebar";
import { StartFailure } from "./StartFailure";

export function App() {
  const engine = useQuery({ queryKey: ["engine"], queryFn: shell.startEngine });
  const status = useCall("status", {}, { enabled: engine.isSuccess });
  if (status.data) return <Screens status={status.data} />;
  const failed = [engine, status].find((step) => step.error);
  return failed?.error && <StartFailure error={failed.error} onRetry={failed.refetch} />;
}

function mostRecent(repos: RepoStatus[]): RepoStatus | undefined {
  const time = (repo: RepoStatus) => Date.parse(repo.last_snapshot ?? "") || 0;
  return [...repos].sort((a, b) => time(b) - time(a))[0];
}

function Screens({ status }: { status: Status }) {
  const route = useRoute();
  const [firstRun, setFirstRun] = useState(status.repos.length === 0);
  // Chosen once, so that a save elsewhere does not change the screen.
  const [home] = useState(mostRecent(status.repos)?.name);
  const [mustDisclose, setMustDisclose] = useState(status.spares_are_new && !firstRun);
  const [draft, setDraft] = useDraft();
  const server = useQuery({ queryKey: ["server"], queryFn: shell.startServer });

  const problems = (
    <div className="banners">
      <Problem error={server.error} action={<Button onClick={() => server.refetch()}>Try again</Button>} />
      <Notices tone="bad" texts={status.problems} />
      {mustDisclose && status.spares_notice && (
        <Notice action={<Button onClick={() => setMustDisclose(false)}>OK</Button>}>{status.spares_notice}</Notice>
      )}
    </div>
  );
  if (firstRun && route === "")
    return <Welcome status={status} problems={problems} onDone={() => setFirstRun(false)} />;

  const own = {
    "#approvals": <ApprovalsScreen />,
    "#activity": <ActivityScreen repos={status.repos} />,
    "#assistants": <AssistantsScreen repos={status.repos} />,
    "#settings": <SettingsScreen status={status} draft={draft} setDraft={setDraft} />,
  }[route];
  const repo =
    status.repos.find(({ name }) => repoRoute(name) === route || lossInRoute(route, name)) ??
    status.repos.find(({ name }) => name === home) ??
    status.repos[0];
  return (
    <div className="app">
      <Sidebar
        status={status}
        hasUnsavedSettings={Object.keys(draft).length > 0}
        current={own || !repo ? route : repoRoute(repo.name)}
      />
      <main>
        {problems}
        {!own && repo && <MoveNotices repo={repo} moves={status.moves} />}
        {own ?? (repo ? <RepoScreen key={repo.name} repo={repo} /> : <NoRepos />)}
      </main>
    </div>
  );
}

function NoRepos() {
  return (
    <>
      <h1 className="for-readers">Repositories</h1>
      <Empty
        icon={FolderPlus}
        title="Nothing is being recorded"
        action={<AddRepoButton className="primary" label="Add a repository" />}
      >
        Add a project's folder, and Belay keeps every save in it from then on.
      </Empty>
    </>
  );
}
