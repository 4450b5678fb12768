import { RotateCcw } from "lucide-react";
import { useId } from "react";
import type { Config } from "../api/types";
import { IconButton } from "../parts/controls";
import { textOf, valueIn } from "./draft";
import { FIELDS, type Key } from "./fields";

type Props = { name: Key; text: string; defaults: Config; problems: string[]; onChange: (text: string) => void };

export function SettingRow({ name, text, defaults, problems, onChange }: Props) {
  const { label, about, unit } = FIELDS[name];
  const standard = valueIn(defaults, name);
  const [id, description] = [useId(), useId()];
  const common = { id, name, "aria-describedby": description, "aria-invalid": problems.length > 0 };
  const typed = { ...common, value: text, spellCheck: false };
  return (
    <li className="setting">
      <div>
        <label htmlFor={id} title={name}>
          {label} {unit && <span className="for-readers">({unit})</span>}
        </label>
        <div id={description} className="small">
          <p className="muted">{about}</p>
          {problems.map((problem) => (
            <p key={problem} className="bad" role="alert">
              {label} {problem.startsWith("must") ? problem : `has a problem: ${problem}`}
            </p>
          ))}
        </div>
      </div>
      <span>
        {text !== textOf(standard) && (
          <IconButton
            icon={RotateCcw}
            label={`Reset “${label}” to its default`}
            onClick={() => onChange(textOf(standard))}
          />
        )}
      </span>
      {typeof standard === "boolean" ? (
        <input
          {...common}
          type="checkbox"
          checked={text === "true"}
          onChange={(event) => onChange(String(event.target.checked))}
        />
      ) : Array.isArray(standard) ? (
        <textarea
          {...typed}
          rows={Math.min(6, Math.max(2, text.split("\n").length))}
          onChange={(event) => onChange(event.target.value)}
        />
      ) : typeof standard === "string" ? (
        <input {...typed} onChange={(event) => onChange(event.target.value)} />
      ) : (
        <span className="row amount">
          <input {...typed} inputMode="numeric" onChange={(event) => onChange(event.target.value)} />
          <span className="small muted">{unit}</span>
        </span>
      )}
    </li>
  );
}
