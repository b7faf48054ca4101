import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The content security policy admits no font that is written into a style sheet.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: { fileName: "licenses.txt" },
    chunkSizeWarningLimit: 1500,
    rolldownOptions: {
      // Each of Mantine's modules says "use client", which would bury a real error.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
  // `npm run dev` sends calls on to a running `penstock ui` or `penstock serve`.
  server: { proxy: { "/v1": { target: process.env.PENSTOCK_URL ?? "http://127.0.0.1:7879" } } },
});
