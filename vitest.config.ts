import { defineConfig } from "vitest/config";

/** These drive the real app as the tests do, but run only when asked for by `--mode`. */
const ON_REQUEST: Record<string, string> = {
  "window-bench": "bench/window.ts",
  screenshots: "scripts/screenshots.ts",
  kills: "tests/faults/kills.test.ts",
  soak: "tests/faults/soak.test.ts",
  fuzz: "tests/faults/fuzz.test.ts",
  limits: "tests/faults/limits.test.ts",
  speed: "bench/speed.test.ts",
  year: "bench/year.test.ts",
  recall: "bench/recall.ts",
  "recall-sessions": "bench/recall-sessions.ts",
  // These two need the network namespace that tests/assistants/run makes.
  assistants: "tests/assistants/*.test.ts",
  capture: "tests/assistants/capture/capture.ts",
};

export default defineConfig(({ mode }) => ({
  test: {
    include: [ON_REQUEST[mode] ?? "{ui/src,tests,bench,scripts}/**/*.test.{ts,tsx}"],
    exclude: ["**/node_modules/**", "**/.venv/**", ...(mode in ON_REQUEST ? [] : ["tests/assistants/**"])],
    // Most of these start real programs and windows: one file at a time, and limits that only a hang reaches.
    fileParallelism: false,
    testTimeout: mode in ON_REQUEST && mode !== "assistants" ? 900_000 : 180_000,
    // The MCP SDK adds a listener to one signal for each request, and long runs make thousands.
    execArgv: ["--disable-warning=MaxListenersExceededWarning"],
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
}));
