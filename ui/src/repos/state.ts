import type { RepoStatus } from "../api/types";

export const shareRead = ({ progress }: RepoStatus) => (progress?.total ? progress.done / progress.total : 0);

export function stateOf(repo: RepoStatus): string {
  if (repo.archived) return "archived";
  return repo.state === "reading" && repo.progress ? `reading ${Math.floor(shareRead(repo) * 100)}%` : repo.state;
}
