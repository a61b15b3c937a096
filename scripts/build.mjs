// Builds dist/. With --quick it leaves out the type declarations and the console.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { licensesOf } from "./licenses.mjs";
import { pruneTypes } from "./prune-types.mjs";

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
  test: (id) => modules.some((module) => id.replaceAll("\\", "/").endsWith(`/${module}`)),
});

// Node pays for each file that it loads, so what an agent needs for its first request is one file. Every other dynamic
// import stays a file of its own.
const chunks = [
  // The browser's client and `belay --help` use these, and must not load the engine.
  chunk("base", ["src/lib/abort.ts", "src/lib/check.ts", "src/core/errors.ts", "eventsource-parser/dist/index.js"]),
  chunk("engine", [
    "src/harness.ts",
    "src/environments/local/files.ts",
    "src/models/chat-completions/wire.ts",
    "src/models/replies/correct-replies.ts",
    "src/stores/sqlite/index.ts",
  ]),
];

// An `import` of one of Node's modules reads all its exports, and so loads parts that Node otherwise leaves for their
// first use, such as Web Crypto and file streams.
const BUILT_IN_IMPORT = /^import (\{.*\}) from ("node:[\w/]+");$/gm;
const toLookup = (_, names, id) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule(${id});`;
const lookUpBuiltIns = {
  name: "look-up-built-ins",
  renderChunk: (code, { name }) => (name === "engine" ? code.replace(BUILT_IN_IMPORT, toLookup) : null),
};

// What package.json has npm install is imported from there. Every other package is bundled, and only its used parts are kept.
const { dependencies, peerDependencies, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const external = [
  ...Object.keys({ ...dependencies, ...peerDependencies }),
  // graphile-worker's loader of settings asks for it, but only to read a settings file in TypeScript.
  "typescript",
];

const { output } = await build({
  input: entries,
  platform: "node",
  plugins: [lookUpBuiltIns],
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  transform: { target: "node20" },
  preserveEntrySignatures: "strict",
  output: {
    dir: "dist",
    // A package may name, in a comment, the authors of code that it has bundled itself.
    comments: { legal: true, annotation: false, jsdoc: false },
    minifyInternalExports: false,
    codeSplitting: { groups: chunks },
  },
});
chmodSync("dist/bin.js", 0o755);
// All of pdfjs-dist is 35 MB, and reading PDFs needs only these. The folder has their licence.
const cmaps = resolve("node_modules/pdfjs-dist/cmaps");
cpSync(cmaps, "dist/cmaps", { recursive: true });
// The licence of pdfjs-dist also covers the copy of PDF.js inside unpdf.
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licensesOf([cmaps, ...output.flatMap((file) => file.moduleIds ?? [])]));

if (!quick) {
  run("node_modules/typescript/bin/tsc", "--noCheck");
  pruneTypes(
    "dist/types",
    Object.values(exports).flatMap(({ types }) => types ?? []),
  );
  run("node_modules/vite/bin/vite.js", "build", "console", "--logLevel=warn");
}
