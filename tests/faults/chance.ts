// Choices that repeat from run to run. BELAY_TEST_SEED picks other ones.
import { createHash } from "node:crypto";

export class Chance {
  private drawn = 0;

  constructor(private readonly stream: string) {}

  below(limit: number): number {
    const seed = `${process.env.BELAY_TEST_SEED ?? 1} ${this.stream} ${this.drawn++}`;
    return createHash("sha1").update(seed).digest().readUInt32BE() % limit;
  }

  oneIn(times: number): boolean {
    return this.below(times) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }
}
