import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{ui/src,tests,bench,scripts}/**/*.test.{ts,tsx}"],
    exclude: ["**/node_modules/**", "**/.venv/**"],
    // Most of these start real programs and windows: one file at a time, and limits that only a hang reaches.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
