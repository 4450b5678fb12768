import "./settings.css";
import { keepPreviousData } from "@tanstack/react-query";
import { useMemo } from "react";
import { useCall, useCallAction } from "../api/queries";
import type { Settings, Status } from "../api/types";
import { Page, Section } from "../app/Page";
import { count } from "../format/amounts";
import { Button } from "../parts/controls";
import { Notice, Problem } from "../parts/Notice";
import { applyDraft, type Draft, textOf, valueIn } from "./draft";
import { FIELDS, type Key } from "./fields";
import { DiskUse, General, Upkeep } from "./Housekeeping";
import { SecondCopy } from "./SecondCopy";
import { SettingRow } from "./SettingRow";

const KEYS = Object.keys(FIELDS) as Key[];
const GROUPS = [...new Set(KEYS.map((key) => FIELDS[key].group))];

/** The draft is held further up, so that it outlasts a look at another screen. */
type Props = { status: Status; draft: Draft; setDraft: (draft: Draft) => void };

export function SettingsScreen(props: Props) {
  const { data, error } = useCall("settings", {});
  return data ? <Loaded {...props} settings={data} /> : <Problem error={error} />;
}

function Loaded({ status, settings, draft, setDraft }: Props & { settings: Settings }) {
  const { config, problems: mistyped } = useMemo(() => applyDraft(settings.config, draft), [settings, draft]);
  const check = useCall("check_settings", { config }, { placeholderData: keepPreviousData, gcTime: 0 });
  const problems = [...mistyped, ...(check.data?.problems ?? [])];
  const save = useCallAction("save_settings");

  const inForce = (key: Key) => textOf(valueIn(settings.config, key));
  const changed = KEYS.filter((key) => (draft[key] ?? inForce(key)) !== inForce(key)).length;
  const footer = (changed > 0 || save.isSuccess) && (
    <div className="stack save-bar">
      <Problem error={save.error ?? check.error} />
      <div className="row">
        <p className="grow" role="status">
          {changed === 0 ? "Saved." : count(changed, "unsaved change")}
          {problems.length > 0 && <span className="bad"> · {count(problems.length, "problem")}</span>}
        </p>
        <Button disabled={changed === 0} onClick={() => setDraft({})}>
          Discard
        </Button>
        <Button
          className="primary"
          disabled={changed === 0 || problems.length > 0 || save.isPending}
          onClick={() =>
            save.mutateAsync({ config }).then(
              () => setDraft({}),
              () => {},
            )
          }
        >
          Save
        </Button>
      </div>
    </div>
  );

  function edit(key: Key, text: string) {
    save.reset();
    const { [key]: _, ...others } = draft;
    setDraft(text === inForce(key) ? others : { ...others, [key]: text });
  }

  return (
    <Page title="Settings" footer={footer}>
      {settings.waiting.length > 0 && (
        <Notice tone="warn" action={<a href="#approvals">Review</a>}>
          {`The file asks for more than is in force, and waits for your click:\n${settings.waiting.join("\n")}`}
        </Notice>
      )}
      <General version={status.version} file={settings.file} />
      <DiskUse limitMb={settings.config.history.max_history_mb} />
      <SecondCopy backup={status.backup} />
      {GROUPS.map((group) => (
        <Section key={group} title={group}>
          <ul className="box">
            {KEYS.filter((key) => FIELDS[key].group === group).map((key) => (
              <SettingRow
                key={key}
                name={key}
                text={draft[key] ?? inForce(key)}
                defaults={settings.defaults}
                problems={problems.filter((problem) => problem.key === key).map((problem) => problem.message)}
                onChange={(text) => edit(key, text)}
              />
            ))}
          </ul>
        </Section>
      ))}
      <Upkeep />
    </Page>
  );
}
