// Installs the committed package, from its tarball and from its git URL, in empty folders, and tries it as a user would.
// Usage: node scripts/try-install.mjs [other Node executables to try it on]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import { sampleDocuments } from "./sample-documents.mjs";

const { lacksPostgres, startPostgres } = await createJiti(import.meta.url).import("../test/postgres.ts");

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "belay-install-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", 2] });
const npm = (cwd, ...args) => run(cwd, "npm", ...args, "--no-audit", "--no-fund", "--loglevel=error");
const BELAY = "node_modules/belay-harness/dist/bin.js";

const PROGRAM = `import { createHarnessAgent } from "belay-harness";
import { createClient } from "belay-harness/client";
import "belay-harness/plugins";
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";

const agent = await createHarnessAgent({ model: scriptedModel(["Typed."]) });
const text: string = (await agent.call("Go.")).text;
console.log(text, typeof createServer, typeof createClient);
`;

async function tryOn(node, cwd) {
  assert.match(run(cwd, node, BELAY, "run", "Hello.", "--model", "fake:fake", "--quiet"), /not a real/);
  assert.equal(run(cwd, node, "program.js"), "Typed. function function\n");

  const env = { ...process.env, BELAY_SERVER_PORT: "0" };
  const server = spawn(node, [BELAY, "serve", "--model", "fake:fake"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(server, "exit");
  try {
    const [url] = /http:\S+/.exec(await Promise.race([once(server.stdout, "data"), exited]));
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
    assert.equal((await fetch(new URL(script, url))).status, 200);
  } finally {
    server.kill("SIGTERM");
  }
  assert.deepEqual(await exited, [0, null]);
}

async function tryBundledParts(node, cwd) {
  const database = postgres ? [await postgres.database()] : [];
  const child = spawn(node, ["try-bundled-parts.mjs", ...database], { cwd, stdio: "inherit", timeout: 300_000 });
  assert.deepEqual(await once(child, "exit"), [0, null]);
}

const postgres = lacksPostgres ? undefined : await startPostgres();
try {
  const tarball = join(scratch, npm(root, "pack", "--pack-destination", scratch).trim().split("\n").at(-1));
  for (const [from, source] of Object.entries({ tarball, git: `git+${pathToFileURL(root)}` })) {
    const cwd = join(scratch, from);
    mkdirSync(join(cwd, "documents"), { recursive: true });
    for (const [name, content] of Object.entries(sampleDocuments)) writeFileSync(join(cwd, "documents", name), content);
    copyFileSync(join(root, "scripts/try-bundled-parts.mjs"), join(cwd, "try-bundled-parts.mjs"));
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    writeFileSync(join(cwd, "program.ts"), PROGRAM);
    npm(cwd, "install", source, "typescript", "@types/node@20");
    run(
      cwd,
      "node_modules/.bin/tsc",
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "esnext",
      "--types",
      "node",
      "program.ts",
    );
    for (const node of [process.execPath, ...process.argv.slice(2)]) {
      await tryOn(node, cwd);
      await tryBundledParts(node, cwd);
      console.log(
        `From ${from}, on Node ${run(cwd, node, "--version").trim()}: run, serve, the console, a typed import and the bundled parts work.`,
      );
    }
  }
} finally {
  await postgres?.stop();
  rmSync(scratch, { recursive: true, force: true });
}
