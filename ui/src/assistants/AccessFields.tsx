import type { Access, Mode, ToolSet } from "../api/types";
import { Check, Choice } from "../parts/controls";
import { Notice } from "../parts/Notice";

export const MODES: Record<Mode, string> = {
  click: "Writes wait for your click",
  chat: "Writes without a click",
  "read-only": "Read-only",
};

export const TOOLS: Record<ToolSet, string> = { all: "All tools", history: "History tools only" };

type Props = { access: Access; repos: string[]; onChange: (access: Access) => void };

export function AccessFields({ access, repos, onChange }: Props) {
  const allowed = access.repos;
  const allow = (repo: string, on: boolean) =>
    onChange({ ...access, repos: [...(allowed ?? []).filter((other) => other !== repo), ...(on ? [repo] : [])] });
  return (
    <>
      <div className="row">
        <Choice
          label="Mode"
          value={access.mode}
          options={Object.entries(MODES) as [Mode, string][]}
          onChange={(mode) => onChange({ ...access, mode })}
        />
        <Choice
          label="Tools"
          value={access.tools}
          options={Object.entries(TOOLS) as [ToolSet, string][]}
          onChange={(tools) => onChange({ ...access, tools })}
        />
      </div>
      {access.mode === "chat" && (
        <Notice tone="warn">
          Belay will trust this assistant to have asked you itself. This is meant for voice agents.
        </Notice>
      )}
      <fieldset className="field">
        <legend className="for-readers">Repositories</legend>
        <Check checked={allowed === null} onChange={(all) => onChange({ ...access, repos: all ? null : repos })}>
          Every repository, new ones too
        </Check>
        {allowed &&
          [...new Set([...repos, ...allowed])].map((repo) => (
            <Check key={repo} checked={allowed.includes(repo)} onChange={(on) => allow(repo, on)}>
              {repo}
            </Check>
          ))}
      </fieldset>
    </>
  );
}
