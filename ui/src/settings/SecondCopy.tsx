import { useAction } from "../api/queries";
import { call, shell } from "../api/tauri";
import type { BackupStatus } from "../api/types";
import { Section } from "../app/Page";
import { asSentence } from "../format/messages";
import { age, MINUTE } from "../format/time";
import { Button } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Notice, Notices, Problem } from "../parts/Notice";
import { Path } from "../parts/Plain";
import { useNow } from "../parts/state";

function ageOf({ last }: BackupStatus, now: number): string {
  if (!last) return "not made yet";
  return age(last, now) === "now" ? "made just now" : `${age(last, now)} old`;
}

export function SecondCopy({ backup }: { backup: BackupStatus | null }) {
  const now = useNow(MINUTE / 2);
  const backUp = useAction(async () => {
    const folder = backup?.folder ?? (await shell.pickFolder("Choose a folder on another disk"));
    return folder ? call("backup", { folder }) : undefined;
  });
  const label = backup ? "Back up now" : "Back up…";
  return (
    <Section
      title="Second copy"
      about="Histories and memory, on another disk. It is not encrypted, and holds no spares."
      controls={
        <Button disabled={backUp.isPending} onClick={() => backUp.mutate()}>
          {backUp.isPending ? "Copying…" : label}
        </Button>
      }
    >
      <Problem error={backUp.error} />
      <ul className="box">
        {backup ? (
          <li className="row second-copy">
            <span className="grow row">
              <Path>{backup.folder}</Path>
            </span>
            <span className="fixed">{ageOf(backup, now)}</span>
            {backup.is_overdue && <Badge tone="warn">overdue</Badge>}
          </li>
        ) : (
          <li className="muted">There is none. If this disk fails, history goes with it.</li>
        )}
      </ul>
      <Notices texts={backup?.problem ? [`${asSentence(backup.problem)}.`] : []} />
      {backUp.data?.is_beside_home && <Notice tone="warn">It is on the same disk as the original.</Notice>}
      <Notices tone="warn" texts={backup?.notes ?? []} />
    </Section>
  );
}
