// The parts of Settings that are not in config.toml.
import { useQuery } from "@tanstack/react-query";
import { ON_EACH_VIEW, useAction, useCall, useCallAction, useStartsAtLogin } from "../api/queries";
import { call, shell } from "../api/tauri";
import type { Health, Imported, ImportResult } from "../api/types";
import { Section } from "../app/Page";
import { bytes, count } from "../format/amounts";
import { asSentence, inWindow } from "../format/messages";
import { Button, Check, CopyButton } from "../parts/controls";
import { Badge, Meter, type Tone } from "../parts/figures";
import { Notice, Notices, Problem } from "../parts/Notice";
import { Path, Plain } from "../parts/Plain";

export function General({ version, file }: { version: string; file: string }) {
  const atLogin = useStartsAtLogin();
  const setAtLogin = useAction(shell.setStartAtLogin);
  const hasTray = useQuery({ queryKey: ["has_tray"], queryFn: shell.hasTray, ...ON_EACH_VIEW }).data;
  return (
    <Section title={`Belay ${version}`} controls={<Button onClick={shell.quit}>Quit Belay</Button>}>
      {hasTray === false && (
        <Notice>This desktop shows no tray icons, so closing the window minimises it. Belay goes on recording.</Notice>
      )}
      <ul className="box">
        <li>
          <Check checked={atLogin.data ?? false} onChange={setAtLogin.mutate}>
            Start at login
          </Check>
        </li>
        <li className="row">
          <span className="fixed">Settings file</span>
          <span className="grow muted row">
            <Path>{file}</Path>
          </span>
          <CopyButton text={file} label="Copy the file's path" />
        </li>
      </ul>
      <Problem error={setAtLogin.error ?? atLogin.error} />
    </Section>
  );
}

export function DiskUse({ limitMb }: { limitMb: number }) {
  const { data, error } = useCall("stats", { repo: null }, ON_EACH_VIEW);
  const compact = useCallAction("compact");
  const saved = compact.data?.repos.reduce((total, repo) => total + repo.bytes_before - repo.bytes_after, 0);
  const limit = limitMb * 2 ** 20;
  return (
    <Section
      title="Disk use"
      about={data && `Each history may grow to ${bytes(limit)}. The database takes ${bytes(data.database_bytes)}.`}
      controls={
        <Button disabled={compact.isPending || !data?.repos.length} onClick={() => compact.mutate({})}>
          {compact.isPending ? "Compacting…" : "Compact all"}
        </Button>
      }
    >
      <Problem error={error ?? compact.error} />
      {saved !== undefined && <Notice>{`Compacting freed ${bytes(Math.max(0, saved))}.`}</Notice>}
      <Notices tone="warn" texts={compact.data?.repos.flatMap((repo) => repo.notes) ?? []} />
      <ul className="box">
        {data?.repos.map(({ name, snapshots, disk_bytes }) => (
          <li key={name} className="disk-use">
            <span className="clip">{name}</span>
            <Meter label={`${name}, as a share of its limit`} share={Math.max(0.01, disk_bytes / limit)} />
            <span className="small muted fixed">{count(snapshots, "snapshot")}</span>
            <span className="fixed">{bytes(disk_bytes)}</span>
          </li>
        ))}
        {data?.repos.length === 0 && <li className="muted">No history yet. Add a repository to start one.</li>}
      </ul>
    </Section>
  );
}

type Finding = { subject: string; result: Health | ImportResult; detail: string };

const TONES: Record<Finding["result"], Tone> = {
  sound: "good",
  repaired: "busy",
  broken: "bad",
  imported: "good",
  unchanged: "plain",
  waiting: "warn",
  failed: "bad",
};

const findingsOf = ({ entries }: Imported): Finding[] =>
  entries.map(({ name, ...rest }) => ({ subject: name, ...rest }));

const JOBS: Record<string, () => Promise<Finding[] | undefined>> = {
  "Check and repair": async () =>
    (await call("doctor", { fix_assistants: false })).checks.map(({ health, ...rest }) => ({
      result: health,
      ...rest,
    })),
  "Import a backup…": async () => {
    const folder = await shell.pickFolder("Choose the folder that was backed up to");
    return folder ? findingsOf(await call("import_backup", { folder })) : undefined;
  },
  "Import from ShadowGit": () => call("import_shadowgit", {}).then(findingsOf),
  "Import an otama.toml…": async () => {
    const file = await shell.pickFile("Choose an otama.toml");
    return file ? findingsOf(await call("import_otama", { file })) : undefined;
  },
};

export function Upkeep() {
  const job = useAction((run: (typeof JOBS)[string]) => run());
  return (
    <Section title="Upkeep" about="Damaged data is set aside, never deleted. An import can be run twice.">
      <div className="row wrap">
        {Object.entries(JOBS).map(([label, run]) => (
          <Button key={label} disabled={job.isPending} onClick={() => job.mutate(run)}>
            {label}
          </Button>
        ))}
        <span className="muted" role="status">
          {job.isPending && "Working…"}
        </span>
      </div>
      <Problem error={job.error} />
      {job.data && (
        <ul className="box" aria-label="Findings">
          {job.data.map(({ subject, result, detail }) => (
            <li key={subject + detail}>
              <p className="row">
                <span className="grow">{subject}</span>
                <Badge tone={TONES[result]}>{result}</Badge>
              </p>
              <p className="small muted">
                <Plain>{asSentence(inWindow(detail))}</Plain>
              </p>
            </li>
          ))}
          {job.data.length === 0 && <li className="muted">There was nothing to do.</li>}
        </ul>
      )}
    </Section>
  );
}
