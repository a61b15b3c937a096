import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string) => fileURLToPath(new URL(`./src/${path}`, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^belay-harness$/, replacement: source("index.ts") },
      { find: /^belay-harness\/(plugins|server|client|testing)$/, replacement: source("$1/index.ts") },
    ],
  },
  test: {
    include: ["{src,test,examples,console}/**/*.test.ts"],
    // These only end a hang: no test measures time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
