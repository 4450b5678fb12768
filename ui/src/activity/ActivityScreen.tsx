import "./activity.css";
import { useState } from "react";
import type { RepoStatus } from "../api/types";
import { Page, Section } from "../app/Page";
import { Choice } from "../parts/controls";
import { AuditLog } from "./AuditLog";
import { Statistics } from "./Statistics";

export function ActivityScreen({ repos }: { repos: RepoStatus[] }) {
  const [repo, setRepo] = useState("");
  const options = [["", "All repositories"] as const, ...repos.map(({ name }) => [name, name] as const)];
  return (
    <Page title="Activity">
      <Section
        title="Statistics"
        controls={<Choice label="Repository" value={repo} options={options} onChange={setRepo} />}
      >
        <Statistics repo={repo || null} />
      </Section>
      <AuditLog repo={repo || null} />
    </Page>
  );
}
