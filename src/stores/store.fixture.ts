import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import { createFixture } from "../testing/store-conformance/fixture.ts";
import { openStore } from "./open.ts";

/** A store that closes after the test, with the conformance suite's helpers. */
export async function open(location, opener = openStore, options = {}) {
  const store = await opener(location, options);
  onTestFinished(() => store.close());
  return createFixture(store, "agent");
}

/**
 * Starts `body` in a process of its own, where `store` is open on `location`.
 * `before` is shell text to run first, and `shell` the command that runs it.
 */
export async function spawnWithStore(location, body, before = "", shell = ["sh"]) {
  const here = fileURLToPath(new URL(".", import.meta.url));
  const contents = `import { openStore } from "./open.ts"; const store = await openStore(${JSON.stringify(location)}, {}); ${body}`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: here },
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    packages: "external",
    // Bundled into one text, it would load the PostgreSQL packages for every store.
    external: location.startsWith("postgres") ? [] : ["./postgres/*"],
  });
  const child = spawn(
    shell[0],
    [...shell.slice(1), "-c", `${before}\nexec "$0" --input-type=module`, process.execPath],
    { cwd: here },
  );
  child.stdin.end(outputFiles[0].text);
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
  return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
}
