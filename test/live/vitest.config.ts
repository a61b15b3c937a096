import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  resolve: base.resolve,
  test: {
    include: ["test/live/*.live.ts"],
    reporters: "verbose",
    // A model on a CPU may need minutes to read a prompt.
    testTimeout: 900_000,
  },
});
