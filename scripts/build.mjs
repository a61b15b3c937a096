// Builds dist/. With --quick it leaves out the type declarations and the console.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const quick = process.argv.includes("--quick");
const run = (...args) => execFileSync(process.execPath, args, { stdio: ["ignore", 2, 2] });

const entries = {
  index: "src/index.ts",
  server: "src/server/index.ts",
  client: "src/client/index.ts",
  testing: "src/testing/index.ts",
  bin: "src/cli/bin.ts",
};

if (!quick) rmSync("dist", { recursive: true, force: true });

// A few bundled files load in a fraction of the time of a hundred modules; each dynamic import stays a file of its own.
await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  charset: "utf8",
  logLevel: "warning",
});
if (existsSync("dist/bin.js")) chmodSync("dist/bin.js", 0o755);

if (!quick) {
  run("node_modules/typescript/bin/tsc", "--noCheck");
  if (existsSync("console/vite.config.ts")) run("node_modules/vite/bin/vite.js", "build", "console", "--logLevel=warn");
}
