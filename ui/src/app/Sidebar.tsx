import { ChartColumn, type LucideIcon, Plug, Plus, Settings, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import logo from "../../../icons/belay.svg";
import { useCall } from "../api/queries";
import type { Status } from "../api/types";
import { age, MINUTE } from "../format/time";
import { CopyButton } from "../parts/controls";
import { Badge } from "../parts/figures";
import { useNow } from "../parts/state";
import { AddRepoButton } from "../repos/AddRepo";
import { stateOf } from "../repos/state";
import { repoRoute } from "./route";

type Props = { status: Status; current: string; hasUnsavedSettings: boolean };

export function Sidebar({ status, current, hasUnsavedSettings }: Props) {
  const waiting = useCall("pending", {}).data?.pending.length;
  const clients = useCall("clients", {}).data?.clients.length;
  const now = useNow(MINUTE / 2);

  const link = (route: string, lead: ReactNode, name: string, trail?: ReactNode) => (
    <a key={route} href={route} aria-current={route === current ? "page" : undefined} draggable={false}>
      {lead}
      <span className="grow clip" title={name}>
        {name}
      </span>
      {trail}
    </a>
  );
  const screen = (name: string, Icon: LucideIcon, trail?: ReactNode) =>
    link(`#${name.toLowerCase()}`, <Icon />, name, trail);
  // Each worktree follows the repository that it belongs to.
  const order = (repo: Status["repos"][number]) => (repo.worktree_of ? `${repo.worktree_of} ${repo.name}` : repo.name);
  const repos = [...status.repos].sort((a, b) => order(a).localeCompare(order(b)));

  return (
    <nav className="sidebar" aria-label="Belay">
      <p className="brand row">
        <img src={logo} alt="" /> Belay
      </p>
      {screen("Approvals", ShieldCheck, !!waiting && <span className="waiting">{waiting}</span>)}
      {screen("Activity", ChartColumn)}
      {screen("Assistants", Plug, !!clients && <span className="small muted">{clients}</span>)}
      {screen("Settings", Settings, hasUnsavedSettings && <Badge tone="warn">unsaved</Badge>)}
      <p className="group-title">Repositories</p>
      <div className="repos scroll grow">
        {repos.map((repo) =>
          link(
            repoRoute(repo.name),
            <span className={`dot ${repo.archived ? "paused" : repo.state} ${repo.worktree_of ? "worktree" : ""}`} />,
            repo.name,
            <span className="small muted fixed">
              {repo.state === "watching" && repo.last_snapshot ? age(repo.last_snapshot, now) : stateOf(repo)}
            </span>,
          ),
        )}
        <AddRepoButton
          className="add"
          label={
            <>
              <Plus /> Add repository
            </>
          }
        />
      </div>
      <p className="address row">
        <span className={`dot ${status.url ? "watching" : "failing"}`} />
        <code className="grow clip">{status.url.replace("http://", "") || "not listening"}</code>
        {status.url && <CopyButton text={status.url} label="Copy MCP address" />}
      </p>
    </nav>
  );
}
