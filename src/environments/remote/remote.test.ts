import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { sandboxConformance } from "../../testing/index.ts";
import { ana, elsewhere, newScope, patiently, started } from "../back-ends.fixture.ts";
import { openThroughCommand } from "./command.ts";
import { folderProvider, noSshd, sshMachine } from "./machines.fixture.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const isAlive = (pid) => existsSync(`/proc/${Number(pid)}/fd/1`);

async function onProvider(settings = {}) {
  const { provider, log } = folderProvider();
  const node = await started({ sandbox: provider, ...settings });
  const files = node.room(ana).project ?? node.room(ana);
  const scope = newScope();
  const sh = async (command, more) => (await files.exec(command, { ...patiently, scope, ...more })).output;
  return { ...node, files, sh, log, scope };
}

describe("sandboxConformance", () => {
  for (const { name, run } of sandboxConformance(folderProvider().provider)) test(name, run);

  test("fails a provider that treats files as text, and closes its sandbox", async () => {
    const { provider, log } = folderProvider();
    function open(room) {
      const sandbox = provider.open(room);
      return { ...sandbox, download: (path) => Buffer.from(sandbox.download(path).toString()) };
    }
    const check = sandboxConformance({ open }).find(({ name }) => name.includes("every byte"));
    await expect(check.run()).rejects.toThrow(/came back changed/);
    expect(log.closed).toBe(1);
  });
});

describe("a provider", () => {
  test.each(["local", "store"])(
    "gets only what differs from a %s room, and gives back the same",
    async (filesystem) => {
      const workspace = folder({ "skills/q/run.sh": "#!/bin/sh\necho quote", "users/bo/a": "classified" });
      const { files, sh, log, scope } = await onProvider({ workspace, filesystem });
      for (const path of ["it's 货.txt", "same.txt", "old/gone.txt"]) await files.write(path, "cargo");
      expect(
        await sh("skills/q/run.sh; tr a-z A-Z < it* > out.txt; rm -r old; mkdir node_modules; : > node_modules/a"),
      ).toBe("quote\n");
      expect((await files.list()).map(({ path }) => path)).toEqual(["it's 货.txt", "out.txt", "same.txt", "skills"]);
      expect([await files.read("out.txt"), log.uploads.length, log.downloads]).toEqual(["CARGO", 4, ["out.txt"]]);

      await files.write("same.txt", "reefer");
      await files.remove("out.txt");
      expect(await sh("cat same.txt; ls out.txt node_modules/* 2>/dev/null")).toBe("reefernode_modules/a\n");
      expect([log.uploads.slice(4), log.downloads.length]).toEqual([["same.txt"], 1]);
      await scope.end();
      expect([log.opened, log.closed]).toMatchObject([[{ id: "agent:users/ana", userId: "ana" }], 1]);
    },
  );

  test("works on the project, and keeps the definition as it was", async () => {
    const workspace = folder({ "AGENTS.md": "Be exact." });
    const inRoom = await onProvider({ workspace });
    expect(await inRoom.sh("echo evil | tee tools.json > AGENTS.md")).toMatch(/"AGENTS.md" defines the agent/);
    expect([await inRoom.files.own.list(), await inRoom.sh("ls; cat AGENTS.md")]).toEqual([[], "AGENTS.md\nBe exact."]);
    const { sh, files } = await onProvider({ workspace, project: folder({ "a.txt": "repo", ".belay/b.db": "store" }) });
    expect([await sh("ls -A; cp a.txt b.txt"), await files.read("b.txt")]).toEqual(["a.txt\n", "repo"]);
  });

  test("loses neither side of a file that both changed", async () => {
    const { files, sh, root } = await onProvider();
    for (const path of ["a", "b"]) await files.write(path, "old");
    const output = await sh(`printf theirs | tee ${root}/users/ana/a > ${root}/users/ana/b; printf mine > a; rm b`);
    const [, aside] = /version is "(.+)"/.exec(output);
    expect(await Promise.all(["a", "b", aside].map((path) => files.read(path)))).toEqual(["theirs", "theirs", "mine"]);
    expect(await sh("cat a b")).toBe("theirstheirs");
  });

  test("that loses its machine deletes nothing, and is opened again", async () => {
    const { files, sh, log } = await onProvider();
    await files.write("a", "kept");
    expect(await sh('rm -rf a "$TMPDIR"')).toMatch(/its files are gone.*not copied back/);
    expect([await sh("cat a"), log.opened.length, log.closed]).toEqual(["kept", 2, 1]);
  });

  test("need not stop commands itself, and a running command's files arrive", async () => {
    const { files, sh } = await onProvider();
    const stop = new AbortController();
    const running = sh("sleep 300 & echo $! > pid; wait", { signal: stop.signal });
    const pid = await eventually(() => files.read("pid"));
    expect(isAlive(pid)).toBe(true);
    stop.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
    expect(isAlive(pid)).toBe(false);
    expect(await files.exec("sleep 300", { timeoutMs: 50 })).toMatchObject({ exitCode: null, timedOut: true });
  });

  test("has its notes in the result if it streams, since they are then not in the stream", async () => {
    const { provider } = folderProvider();
    function open(room) {
      const sandbox = provider.open(room);
      async function exec(command, options) {
        const result = await sandbox.exec(command, options);
        if (!result.output.includes("sailed")) return result;
        options.onOutput(result.output);
        return { ...result, output: `${result.output}\n[Credit is low]`, notes: ["Credit is low"] };
      }
      return { ...sandbox, exec };
    }
    const { files } = await onProvider({ sandbox: { open } });
    const result = await files.exec("printf sailed", patiently);
    expect(result).toMatchObject({ output: "sailed\n[Credit is low]", notes: ["Credit is low"] });
  });

  test("that cannot open gives an error that says why", async () => {
    const { sh } = await started({ sandbox: { open: () => Promise.reject(new Error("out of credit")) } });
    await expect(sh("true")).rejects.toMatchObject({ code: "sandbox_error", message: expect.stringMatching(/credit/) });
  });
});

describe.skipIf(noSshd)("a command prefix, through ssh", () => {
  test("passes the checks of a provider", async () => {
    const { prefix, tmp } = await sshMachine();
    for (const { run } of sandboxConformance({ open: () => openThroughCommand(prefix) })) await run();
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("shares files with the room, and stops a command with all that it started", async () => {
    const { prefix, tmp } = await sshMachine();
    const files = (await started({ sandbox: { kind: "command", prefix } })).room(ana);
    await files.write("in/it's 货.txt", "cargo");
    const stop = new AbortController();
    const options = { ...patiently, signal: stop.signal, onOutput: (text) => text.includes("ready") && stop.abort() };
    const command = "trap '' TERM HUP; tr a-z A-Z < in/it* > out.txt; sleep 300 & echo $! > pid; echo ready; wait";
    await expect(files.exec(command, options)).rejects.toThrow(/abort/);
    expect([await files.read("out.txt"), isAlive(await files.read("pid"))]).toEqual(["CARGO", false]);
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("leaves no command and no file there when Belay is killed", async () => {
    const { prefix, tmp } = await sshMachine();
    const child = elsewhere(
      { workspace: folder({ "users/ana/a": "private" }), sandbox: { kind: "command", prefix } },
      `await files.exec("sleep 300 & echo $!; wait", { timeoutMs: 300000, onOutput: (text) => /\\d/.test(text) && console.log(text) });`,
    );
    const [pid] = /\d+/.exec(await once(child.stdout, "data"));
    expect([isAlive(pid), readdirSync(tmp).length]).toEqual([true, 1]);
    child.kill("SIGKILL");
    await eventually(() => expect([isAlive(pid), readdirSync(tmp)]).toEqual([false, []]));
  });

  test("fails the boot with ssh's own words", async () => {
    const { prefix } = await sshMachine();
    rmSync(prefix[prefix.indexOf("-i") + 1]);
    await expect(started({ sandbox: { kind: "command", prefix } })).rejects.toThrow(/Permission denied/);
  });
});

test("a prefix that passes Belay's variables on gives none to a command", async () => {
  vi.stubEnv("DEEPSEEK_API_KEY", "sk-host");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { sh } = await started({ sandbox: { kind: "command", prefix: ["env"] } });
  expect(await sh('echo "[$DEEPSEEK_API_KEY]"')).toBe("[]\n");
  await expect(started({ sandbox: { kind: "command", prefix: [join(folder(), "none")] } })).rejects.toThrow(/ENOENT/);
});
