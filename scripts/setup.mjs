// Installs and builds whatever is missing or out of date. It prints only to standard error.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const stdio = ["ignore", 2, 2];
const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const filesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((name) => join(folder, name)) : [];

if (!existsSync("node_modules/.package-lock.json")) {
  console.error("Installing dependencies…");
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", { stdio });
}

const stamp = "dist/.built";
const sources = ["package.json", "scripts/build.mjs", ...filesIn("src"), ...filesIn("console")];
if (sources.some((path) => changedAt(path) > changedAt(stamp))) {
  console.error("Building…");
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio });
  writeFileSync(stamp, "");
}
