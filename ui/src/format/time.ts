export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Time = string | number;

// Belay's words are English, so its dates are too.
const formatter = (options: Intl.DateTimeFormatOptions) => {
  let made: Intl.DateTimeFormat | undefined;
  return (time: Time) => {
    made ??= new Intl.DateTimeFormat("en-GB", options);
    return made.format(new Date(time));
  };
};
const dayThisYear = formatter({ weekday: "short", day: "numeric", month: "short" });
const dayOfAnyYear = formatter({ day: "numeric", month: "short", year: "numeric" });

const twoDigits = (value: number) => String(value).padStart(2, "0");

export function clock(time: Time): string {
  const date = new Date(time);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** Local midnight, `later` days on. Not every day has 24 hours. */
export function startOfDay(time: Time, later = 0): number {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + later).getTime();
}

export function day(time: Time, now = Date.now()): string {
  if (startOfDay(time) === startOfDay(now)) return "Today";
  if (startOfDay(time) === startOfDay(now, -1)) return "Yesterday";
  return new Date(time).getFullYear() === new Date(now).getFullYear() ? dayThisYear(time) : dayOfAnyYear(time);
}

/** For the middle of a sentence: "today 14:21". */
export function dayAndClock(time: Time): string {
  return `${day(time).replace(/^(Today|Yesterday)$/, (word) => word.toLowerCase())} ${clock(time)}`;
}

export function duration(ms: number): string {
  if (ms < MINUTE) return `${Math.max(1, Math.round(ms / 1000))} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  return ms < DAY ? `${Math.floor(ms / HOUR)} h` : `${Math.floor(ms / DAY)} d`;
}

export function age(time: Time, now: number): string {
  const ms = now - new Date(time).getTime();
  return ms < MINUTE ? "now" : duration(ms);
}

export function countdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return ms >= HOUR ? duration(ms) : `${Math.floor(seconds / 60)}:${twoDigits(seconds % 60)}`;
}

export const toMoment = (time: number) => new Date(time).toISOString();
