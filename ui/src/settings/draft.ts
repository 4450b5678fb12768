import { useState } from "react";
import type { Config, SettingProblem } from "../api/types";
import { FIELDS, type Key } from "./fields";

type Value = number | boolean | string | string[];
type Tables = Record<string, Record<string, Value>>;

/** What has been typed, for the keys that were touched. The others follow the file, even if it changes meanwhile. */
export type Draft = Partial<Record<Key, string>>;

const LARGEST_PORT = 65_535;
const STORED_DRAFT = "unsaved-settings";

function storedDraft(): Draft {
  const stored: Draft = JSON.parse(localStorage.getItem(STORED_DRAFT) ?? "{}");
  return Object.fromEntries(Object.entries(stored).filter(([key]) => key in FIELDS));
}

/** Closing the window ends its page, so the draft is stored as it is typed. */
export function useDraft() {
  const [draft, setDraft] = useState(storedDraft);
  function keep(next: Draft) {
    localStorage.setItem(STORED_DRAFT, JSON.stringify(next));
    setDraft(next);
  }
  return [draft, keep] as const;
}

export function valueIn(config: Config, key: Key): Value {
  const [table = "", name = ""] = key.split(".");
  return (config as Tables)[table]?.[name] as Value;
}

export const textOf = (value: Value) => (Array.isArray(value) ? value.join("\n") : String(value));

/** The settings with the draft's values, and the problems of those that are not even of the right type. */
export function applyDraft(base: Config, draft: Draft): { config: Config; problems: SettingProblem[] } {
  const config = structuredClone(base);
  const problems: SettingProblem[] = [];
  for (const [key, text] of Object.entries(draft) as [Key, string][]) {
    const [table = "", name = ""] = key.split(".");
    const set = (value: Value) => Object.assign((config as Tables)[table] as object, { [name]: value });
    const current = valueIn(base, key);
    if (typeof current === "boolean") set(text === "true");
    else if (typeof current === "string") set(text.trim());
    else if (Array.isArray(current))
      set(
        text
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      );
    else if (!/^\d{1,15}$/.test(text.trim())) problems.push({ key, message: "must be a whole number" });
    else if (key === "server.port" && Number(text) > LARGEST_PORT) {
      problems.push({ key, message: `must be at most ${LARGEST_PORT}` });
    } else set(Number(text));
  }
  return { config, problems };
}
