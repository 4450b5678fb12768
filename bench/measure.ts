// Timing, and what Linux says about a process.
import { readdirSync, readFileSync } from "node:fs";

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The milliseconds of each run. `prepare` is not timed. */
export async function sample(runs: number, work: () => unknown, prepare?: (run: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  for (let run = 0; run < runs; run++) {
    await prepare?.(run);
    times.push(await timed(work));
  }
  return times;
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))] ?? Number.NaN;
}

function field(pid: number, file: string, name: string): number {
  return Number(readFileSync(`/proc/${pid}/${file}`, "utf8").match(new RegExp(`^${name}:\\s+(\\d+)`, "m"))?.[1]);
}

export const residentMb = (pid: number) => (field(pid, "status", "VmRSS") * 1024) / 1e6;

export const threads = (pid: number) => field(pid, "status", "Threads");

export const openFiles = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;

export const proportionalMb = (pid: number) => (field(pid, "smaps_rollup", "Pss") * 1024) / 1e6;

/** All that the process and its ended children have read, from the disk or its cache. */
export const readMb = (pid: number) => field(pid, "io", "rchar") / 1e6;

/** The processor time of the threads that are alive, to the nanosecond, and of ended children, to 10 ms. */
export function processorMs(pid: number): number {
  const ofThread = (thread: string) => readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0];
  const alive = readdirSync(`/proc/${pid}/task`).map((thread) => Number(ofThread(thread)) / 1e6);
  const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  const children = afterName.slice(13, 15).map((ticks) => Number(ticks) * 10);
  return [...alive, ...children].reduce((sum, ms) => sum + ms);
}

/** The processor time of all threads, ended ones too, and of ended children, to 10 ms. */
export function wholeProcessorMs(pid: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return afterName.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}
