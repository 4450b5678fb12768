import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: ["safari16", "edge111"],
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
