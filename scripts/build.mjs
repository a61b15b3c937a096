// Builds dist/. With --quick it leaves out the type declarations and the console.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const quick = process.argv.includes("--quick");
const run = (...args) => execFileSync(process.execPath, args, { stdio: ["ignore", 2, 2] });

const entries = {
  index: "./src/index.ts",
  plugins: "./src/plugins/index.ts",
  server: "./src/server/index.ts",
  client: "./src/client/index.ts",
  testing: "./src/testing/index.ts",
  bin: "./src/cli/bin.ts",
};

if (!quick) rmSync("dist", { recursive: true, force: true });

/** A file of the build that holds these modules and all that they import statically. */
const chunk = (name, modules) => ({
  name,
  test: (id) => modules.some((module) => id.replaceAll("\\", "/").endsWith(`/src/${module}.ts`)),
});

// Node pays for each file that it loads, so what an agent needs for its first request is one file. Every other dynamic
// import stays a file of its own.
const chunks = [
  // The browser's client and `belay --help` use these, and must not load the engine.
  chunk("base", ["lib/abort", "lib/check", "core/errors"]),
  chunk("engine", [
    "harness",
    "environments/local/files",
    "models/chat-completions/wire",
    "stores/memory/index",
    "stores/sqlite/index",
  ]),
];

// Every agent needs these at start-up, and Node takes longer to find and load a package than to run this much code.
// They stay in `dependencies`, which brings their types and licences.
const bundled = ["lru-cache"];

await build({
  input: entries,
  platform: "node",
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && !bundled.includes(id),
  transform: { target: "node20" },
  preserveEntrySignatures: "strict",
  output: { dir: "dist", comments: false, minifyInternalExports: false, codeSplitting: { groups: chunks } },
});
chmodSync("dist/bin.js", 0o755);

if (!quick) {
  run("node_modules/typescript/bin/tsc", "--noCheck");
  run("node_modules/vite/bin/vite.js", "build", "console", "--logLevel=warn");
}
