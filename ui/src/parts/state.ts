import { useEffect, useState } from "react";

/** The time, renewed so often. */
export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** Follows a value once it has stayed the same for a moment. */
export function useSettled<T>(value: T, delayMs: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

export function useSet<T>() {
  const [members, setMembers] = useState<ReadonlySet<T>>(new Set());
  const put = (member: T, present: boolean) =>
    setMembers((before) => new Set(present ? [...before, member] : [...before].filter((other) => other !== member)));
  return [members, put, setMembers] as const;
}
