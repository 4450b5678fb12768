import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Failure } from "../api/tauri";
import { asSentence } from "../format/messages";
import { Plain } from "./Plain";

const ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

type NoticeProps = {
  tone?: keyof typeof ICONS;
  /** Off for a text that changes all the time, which a screen reader would never stop saying. */
  live?: boolean;
  children: string;
  action?: ReactNode;
};

export function Notice({ tone = "info", live = true, children, action }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : live ? "status" : "note"}>
      <Icon />
      <p className="grow">
        <Plain>{children}</Plain>
      </p>
      {action}
    </div>
  );
}

export function Notices({ tone, texts }: { tone?: keyof typeof ICONS; texts: string[] }) {
  return [...new Set(texts)].map((text) => (
    <Notice key={text} tone={tone}>
      {text}
    </Notice>
  ));
}

/** The cause and the next step of a failure, or nothing. */
export function Problem({ error, action }: { error: Error | null | undefined; action?: ReactNode }) {
  if (!error) return null;
  const cause = asSentence(error.message);
  return (
    <Notice tone="bad" action={action}>
      {error instanceof Failure && error.nextStep ? `${cause}\n${error.nextStep}` : cause}
    </Notice>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; children: ReactNode; action?: ReactNode };

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}
