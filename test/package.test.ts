import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { folder } from "./folder.ts";
import { linksIn } from "./markdown.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

function run(program, args, cwd = root) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

test("the public API is the one recorded in api/", () => {
  run(process.execPath, ["scripts/api.mjs", "--check"]);
});

const readBuilt = (name) => readFileSync(join(root, "dist", name), "utf8");

test("the build and its types import only the packages that are installed with it", () => {
  const files = readdirSync(join(root, "dist"), { recursive: true }).filter((name) =>
    /^[^/]+\.js$|\.d\.ts$/.test(String(name)),
  );
  const PACKAGE_IMPORT = /(?:^(?:import|export) .*from |^import |\bimport\()"((?:@[\w.-]+\/)?\w[\w.-]*)[/"]/gm;
  const imported = new Set(files.flatMap((name) => [...readBuilt(name).matchAll(PACKAGE_IMPORT)].map(([, id]) => id)));
  expect(imported).toContain("zod");
  // `belay init` writes files that import the first. scripts/build.mjs explains the second.
  const others = ["belay-harness", "typescript", ...Object.keys(manifest.dependencies)];
  expect([...imported].filter((id) => !others.includes(id) && !isBuiltin(id))).toEqual([]);
});

test("the licence file has the packages that are bundled, and those that they need", () => {
  const licenses = readBuilt("THIRD-PARTY-LICENSES.txt");
  for (const name of ["lru-cache", "@modelcontextprotocol/client", "underscore", "pdfjs-dist"]) {
    expect(licenses).toContain(`=== ${name} `);
  }
  expect(licenses).toContain(readFileSync(join(root, "node_modules/run/THIRD_PARTY_NOTICES.md"), "utf8").trim());
});

test("the packed files pass publint and attw, and hold the console, the manual with all that it links to, and no test", () => {
  // A copy with no scripts, since packing would build again under the other tests' feet.
  const copy = folder();
  for (const path of [...manifest.files.filter((pattern) => !pattern.startsWith("!")), "LICENSE", "README.md"])
    cpSync(join(root, path), join(copy, path), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  // What running an example leaves behind must not be published.
  const leftovers = ["examples/freight/.env", "examples/freight/workspace/MEMORY.md"];
  for (const path of leftovers) writeFileSync(join(copy, path), "private");
  const [{ filename, files }] = Object.values(JSON.parse(run("npm", ["pack", "--json"], copy)));
  const paths = files.map(({ path }) => path);
  expect(paths).toContain("dist/console/index.html");
  expect(paths.filter((path) => /\.(test|fixture)\./.test(path))).toEqual([]);
  expect(paths.filter((path) => leftovers.includes(path))).toEqual([]);
  expect(paths).toContain("docs/cli.md");
  const pages = paths.filter((path) => /^(docs\/|README).*\.md$/.test(path));
  const targets = pages.flatMap((page) =>
    linksIn(readFileSync(join(copy, page), "utf8")).map(({ file }) => (file ? join(dirname(page), file) : page)),
  );
  const isPacked = (target) => paths.some((path) => path === target || path.startsWith(`${target}/`));
  expect(targets.filter((target) => !isPacked(target))).toEqual([]);
  run(join(root, "node_modules/.bin/publint"), ["--strict", filename], copy);
  run(join(root, "node_modules/.bin/attw"), ["--profile", "esm-only", "--no-definitely-typed", filename], copy);
});
