import { spawn } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { folder } from "../../test/folder.ts";
import { createMemoryStore } from "../stores/memory/index.ts";
import { probeSandbox, workspace } from "./index.ts";

export const ana = { userId: "ana" };
export const bo = { userId: "bo" };
export const patiently = { timeoutMs: 100_000 };

/** In CI the tests that need bubblewrap fail without it, rather than skip. */
export const noBubblewrap =
  !process.env.CI &&
  (await probeSandbox("bubblewrap").then(
    () => false,
    () => true,
  ));

/** A stand-in for docker or podman, and the calls that it has had. */
export function standInEngine(name = "docker") {
  const home = folder({ "package.json": '{"type":"module"}' });
  const engine = join(home, name);
  copyFileSync(join(import.meta.dirname, "sandbox/engine.fixture.mjs"), engine);
  chmodSync(engine, 0o755);
  const calls = () =>
    readFileSync(join(home, "calls.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { engine, calls, containers: join(home, "containers") };
}

export const backEnds = [
  { name: "local", settings: () => ({}) },
  { name: "store", settings: () => ({ filesystem: "store" }) },
  { name: "bubblewrap", sandboxed: true, settings: () => ({ sandbox: "bubblewrap" }) },
  {
    name: "bubblewrap on the store",
    sandboxed: true,
    settings: () => ({ filesystem: "store", sandbox: "bubblewrap" }),
  },
  {
    name: "container",
    sandboxed: true,
    settings: () => ({ sandbox: { kind: "container", engine: standInEngine().engine } }),
  },
].filter(({ sandboxed }) => !(sandboxed && noBubblewrap));

/** The plugin, started as an agent would start it. `again()` is another node on the same store. */
export async function started(settings = {}, store = createMemoryStore()) {
  const all = { ...settings, workspace: settings.workspace ?? folder() };
  const plugin = workspace(all);
  await plugin.start({ name: "agent", store });
  onTestFinished(() => plugin.stop());
  const room = (caller = {}) => plugin.workspace(caller);
  const sh = async (command, caller = ana) => {
    const own = room(caller);
    return (await (own.project ?? own).exec(command, patiently)).output;
  };
  return { plugin, store, root: all.workspace, room, sh, again: (more) => started({ ...all, ...more }, store) };
}

const built = pathToFileURL(join(import.meta.dirname, "../../dist/index.js"));

/** Runs `body` in another process, where `files` is ana's room. `more` are its descriptors from 3 on. */
export function elsewhere(settings, body, more = []) {
  const script = `
    const { createHarnessAgent } = await import("${built}");
    const agent = await createHarnessAgent({ model: "fake:fake", store: "memory", ...${JSON.stringify(settings)} });
    const files = agent.workspace({ userId: "ana" });
    ${body}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit", ...more],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

/** A scope for commands that ends with the test, or earlier. */
export function newScope() {
  const closers = [];
  const end = () => Promise.all(closers.splice(0).map((close) => close()));
  onTestFinished(end);
  return { defer: (close) => closers.push(close), end };
}
