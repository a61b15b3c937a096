// Builds dist/. With --quick it leaves out the type declarations and the console.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
  "document-thread": "./src/lib/read-document/document-thread.ts",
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
const bundled = ["lru-cache", "porter2"];
// The OpenTelemetry SDK installs about 20 MB, and exporting spans uses a small part of it. That part is bundled into a
// file that is loaded only when traces are on. The API is not, because it must be shared with the user's own code.
const isOtelSdk = (id) => id.startsWith("@opentelemetry/") && id !== "@opentelemetry/api";

await build({
  input: entries,
  platform: "node",
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && !bundled.includes(id) && !isOtelSdk(id),
  transform: { target: "node20" },
  preserveEntrySignatures: "strict",
  output: { dir: "dist", comments: false, minifyInternalExports: false, codeSplitting: { groups: chunks } },
});
chmodSync("dist/bin.js", 0o755);
// All of pdfjs-dist is 35 MB, and reading PDFs needs only these. The folder has their licence.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/cmaps", { recursive: true });
writeFileSync(
  "dist/THIRD-PARTY-LICENSES.txt",
  "otlp-*.js holds parts of OpenTelemetry JavaScript, copyright The OpenTelemetry Authors, under this licence.\n\n" +
    readFileSync("node_modules/@opentelemetry/core/LICENSE", "utf8"),
);

if (!quick) {
  run("node_modules/typescript/bin/tsc", "--noCheck");
  run("node_modules/vite/bin/vite.js", "build", "console", "--logLevel=warn");
}
