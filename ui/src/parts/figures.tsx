export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: string }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <code className="counts">
      {added > 0 && <span className="good">+{added}</span>} {removed > 0 && <span className="bad">-{removed}</span>}
    </code>
  );
}

export function Meter({ label, share }: { label: string; share: number }) {
  const percent = Math.min(100, Math.round(share * 100));
  return (
    <div className="meter" role="progressbar" aria-label={label} aria-valuenow={percent}>
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}
