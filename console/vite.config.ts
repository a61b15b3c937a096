import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the console works under any prefix that the server is mounted at.
  base: "./",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The server's policy allows no font or script from a data URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    cssTarget: ["chrome123", "firefox125", "safari17.5"],
    license: { fileName: "licenses.md" },
  },
});
