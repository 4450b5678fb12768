export const number = (value: number) => (value < 1000 ? String(value) : value.toLocaleString("en-GB"));

export const count = (value: number, one: string, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export function bytes(size: number): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, size)) / 10));
  const value = size / 1024 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)} ${units[power]}`;
}

export const shortId = (id: string) => id.slice(0, 7);

/** Joins the facts that there are. */
export const facts = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");
