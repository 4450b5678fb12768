import { useState } from "react";
import { useAction } from "../api/queries";
import { call, shell } from "../api/tauri";
import type { FolderMove, RepoStatus } from "../api/types";
import { go, repoRoute } from "../app/route";
import { inWindow } from "../format/messages";
import { Button } from "../parts/controls";
import { Notice, Notices, Problem } from "../parts/Notice";

/** Says where the repository's folder went or may have gone, and offers to carry on there. */
export function MoveNotices({ repo, moves }: { repo: RepoStatus; moves: FolderMove[] }) {
  const [read, setRead] = useState<string[]>([]);
  const relink = useAction(async ({ name, to }: { name: string; to?: string }) => {
    const path = to ?? (await shell.pickFolder(`Choose the folder of ${name}`));
    if (!path) return;
    const relinked = await call("relink", { repo: name, path });
    go(repoRoute(name));
    return relinked;
  });
  const ours = moves.filter((move) => move.repo === repo.name || move.to === repo.path);
  const suspected = ours.filter((move) => !move.is_followed);
  const followed = ours.filter((move) => move.is_followed && !read.includes(move.message));
  const isLost = repo.state === "offline" && !repo.worktree_of && suspected.length === 0;
  const button = (label: string, name: string, to?: string) => (
    <Button disabled={relink.isPending} onClick={() => relink.mutate({ name, to })}>
      {label}
    </Button>
  );
  return (
    <div className="banners">
      {followed.map(({ message }) => (
        <Notice key={message} action={<Button onClick={() => setRead([...read, message])}>OK</Button>}>
          {inWindow(message)}
        </Notice>
      ))}
      {suspected.map((move) => (
        <Notice key={move.repo + move.to} tone="warn" action={button("Relink", move.repo, move.to)}>
          {`${move.from} is gone, and ${move.to} looks like it. If it is the same project, relink ${move.repo} to carry on there with its history.`}
        </Notice>
      ))}
      {isLost && (
        <Notice action={button("Relink…", repo.name)}>
          {`If ${repo.name} was moved, choose its new folder to carry on there with its history.`}
        </Notice>
      )}
      <Problem error={relink.error} />
      <Notices texts={relink.data?.repo.name === repo.name ? relink.data.notes : []} />
    </div>
  );
}
