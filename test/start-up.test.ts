// Start-up time is mostly spent loading code, so these hold down what is loaded. `npm run bench` has the time.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folder } from "./folder.ts";
import { mockProvider } from "./mock-provider.ts";

const DIST = new URL("../dist/", import.meta.url);
const PROGRAM = fileURLToPath(new URL("../bench/kit/first-request.mjs", import.meta.url));
const MAX_KB = 1050;
/** A function of each part that loads on first use. */
const LOADED_LATER = [
  "createFlow",
  "createServerPool",
  "rankPassages",
  "prepareSignIn",
  "createExportReader",
  "extractFacts",
  "mergeNotes",
  "planCompaction",
  "updateIndex",
  "createMemoryStore",
];

const readBuilt = (name) => readFileSync(new URL(name, DIST), "utf8");
const declares = (code, name) => code.includes(`function ${name}(`);

/** The URL of each file that a default harness loads for one turn. */
async function filesLoaded(): Promise<string[]> {
  const { model } = await mockProvider(["Hello."]);
  const coverage = folder();
  const options = { cwd: folder(), env: { ...process.env, NODE_V8_COVERAGE: coverage } };
  await promisify(execFile)(process.execPath, [PROGRAM, "harness", model.baseURL], options);
  const scripts = readdirSync(coverage).flatMap(
    (name) => JSON.parse(readFileSync(join(coverage, name), "utf8")).result,
  );
  return scripts.map(({ url }) => url);
}

test("a first turn loads four files of the build, and nothing that it does not need", async () => {
  const names = (await filesLoaded()).filter((url) => url.startsWith(DIST.href)).map((url) => basename(url));
  const withoutHashes = names.map((name) => name.replace(/(-[\w-]{8})?\.js$/, ""));
  expect(withoutHashes.sort()).toEqual(["base", "engine", "index", "rolldown-runtime"]);

  const loaded = names.map(readBuilt).join("\n");
  expect(loaded.length / 1000, "Load something with import() on first use.").toBeLessThan(MAX_KB);
  expect(LOADED_LATER.filter((name) => declares(loaded, name))).toEqual([]);

  // After a rename, the check above could not fail.
  const files = readdirSync(DIST).filter((name) => name.endsWith(".js"));
  const everything = files.map(readBuilt).join("\n");
  expect(LOADED_LATER.filter((name) => !declares(everything, name))).toEqual([]);
});

test("the client loads nothing of Node's, so that it runs in a browser", () => {
  const files = new Set(["./client.js"]);
  for (const file of files) {
    for (const [, imported] of readBuilt(file).matchAll(/^import (?:.* from )?"(.*)";$/gm)) {
      expect(imported).toMatch(/^\.\/(?!engine)/);
      files.add(imported);
    }
  }
  expect(files.size).toBeGreaterThan(1);
});
