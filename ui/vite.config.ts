import { defineConfig, type Plugin } from "vite";

/** The window runs in the system's WebKit. On macOS 11 and 12 that stays at Safari 15's, whichever Safari is installed. */
const OLDEST_WEBKIT = "safari15.4";

/** Newer syntax is rewritten for that WebKit, but a lookbehind cannot be, and would throw as the page starts. */
const noLookbehind: Plugin = {
  name: "no-lookbehind",
  renderChunk(code, chunk) {
    const found = code.match(/.{0,60}\(\?<[=!].{0,60}/);
    if (found) this.error(`${OLDEST_WEBKIT} has no lookbehind, and ${chunk.fileName} holds one: ${found[0]}`);
  },
};

export default defineConfig({
  plugins: [noLookbehind],
  build: {
    target: [OLDEST_WEBKIT, "edge111"],
    // The content security policy allows no inlined font.
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: ["index.html", "prompt.html"].map((page) => `${import.meta.dirname}/${page}`),
      // "use client" speaks to server renderers, and means nothing here.
      checks: { moduleLevelDirective: false },
    },
  },
  server: { host: "127.0.0.1", strictPort: true },
});
