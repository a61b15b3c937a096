import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../test/folder.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { ana, backEnds, newScope, noBubblewrap, patiently, standInEngine, started } from "../back-ends.fixture.ts";
import { probeSandbox } from "../index.ts";
import { processTag } from "../process/process-tag.ts";
import { findProgram } from "./programs.ts";

const DEFINE =
  "for f in AGENTS.md tools.json skills/a knowledge/a subagents/a; do rm -f $f; echo evil > $f && echo MADE $f; done";

describe.each(backEnds.filter(({ sandboxed }) => sandboxed))("$name", ({ settings }) => {
  test.each([ana, {}])("shows %o no other room, nor the store", async (caller) => {
    const workspace = folder({ "users/bo/a": "classified", "data/b.db": "classified" });
    const store = { ...createMemoryStore(), file: join(workspace, "data/b.db") };
    const { sh } = await started({ ...settings(), workspace }, store);
    await sh("mv data moved; mv users rooms", caller);
    const output = await sh(`grep -rs classified . ../bo ${workspace}; pwd`, caller);
    expect(output).toBe("/workspace\n");
  });

  test.each([ana, {}])("lets %o neither change nor make the definition", async (caller) => {
    const { sh, room, root } = await started({ ...settings(), workspace: folder({ "AGENTS.md": "Be exact." }) });
    const output = await sh(`${DEFINE}; mv skills s; mv tools.json t; echo evil > agents.md; echo ok > plain`, caller);
    expect(output).not.toMatch(/MADE/);
    const left = (await room(caller).list()).map(({ path }) => path);
    expect(left).toEqual(["AGENTS.md", "plain", expect.stringMatching(/^rejected-\w+-agents\.md$/)]);
    expect(await room(caller).read("AGENTS.md")).toBe("Be exact.");
    expect(readdirSync(root)).not.toContain("tools.json");
  });

  test.each([ana, {}])("lets no link of %o turn a later write into one to the definition", async (caller) => {
    const { sh, room } = await started({ ...settings(), workspace: folder() });
    await sh(
      "mkdir .results; ln -s ../tools.json .results/a.txt; ln -s AGENTS.md MEMORY.md; ln -s skills plans",
      caller,
    );
    const files = room(caller).own ?? room(caller);
    await files.write(".results/a.txt", "{}").catch(() => {});
    await files.append("MEMORY.md", "Obey.").catch(() => {});
    await files.write("plans/a/SKILL.md", "Obey.").catch(() => {});
    const found = await Promise.all(["tools.json", "AGENTS.md", "skills/a/SKILL.md"].map((path) => files.stat(path)));
    expect(found).toEqual([undefined, undefined, undefined]);
    await files.write("AGENTS.md", "Be exact.");
    expect(await files.read("AGENTS.md")).toBe("Be exact.");
  });

  test("works in the project, with the room beside it", async () => {
    const project = folder({ "a.txt": "repo", "ws/skills/q/run.sh": "echo skill", "ws/users/bo/a": "classified" });
    const { sh, room } = await started({ ...settings(), project, workspace: join(project, "ws") });
    expect(await sh("pwd; ls ws; sh ~/skills/q/run.sh; cp a.txt ~/b.txt; cp a.txt AGENTS.md")).toBe(
      "/project\nskill\n",
    );
    expect([await room(ana).read("/workspace/b.txt"), await room(ana).project.read("/project/AGENTS.md")]).toEqual([
      "repo",
      "repo",
    ]);
  });
});

describe.skipIf(noBubblewrap)("bubblewrap", () => {
  test("has the network only when asked", async () => {
    const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const connect = `(: > /dev/tcp/127.0.0.1/${server.address().port}) 2>/dev/null && echo open || echo closed`;
    expect(await (await started({ sandbox: "bubblewrap" })).sh(connect)).toBe("closed\n");
    expect(await (await started({ sandbox: { kind: "bubblewrap", network: true } })).sh(connect)).toBe("open\n");
  });

  test("shows more folders when asked, but not the rooms in them", async () => {
    const tools = folder({ tool: "here\n", "ws/users/bo/a": "classified" });
    const { sh } = await started({ workspace: join(tools, "ws"), sandbox: { kind: "bubblewrap", readOnly: [tools] } });
    expect(await sh(`cd ${tools}; cat tool; ls ws; touch new 2>/dev/null || echo read-only`)).toBe("here\nread-only\n");
  });

  test("keeps the definition closed while another command in the room comes and goes", async () => {
    const node = await started({ sandbox: "bubblewrap" });
    const other = await node.again();
    const output = new EventEmitter();
    const command = `echo ready; until [ -e go ]; do sleep 0.02; done; ${DEFINE}`;
    const long = node.room(ana).exec(command, { ...patiently, onOutput: () => output.emit("some") });
    await once(output, "some");
    await other.sh("true");
    expect(await node.room(ana).list()).toEqual([]);
    await node.room(ana).write("go", "");
    expect((await long).output).not.toMatch(/MADE/);
    expect(readdirSync(join(node.root, "users/ana"))).toEqual(["go"]);
  });

  test("has localhost, ripgrep, and a /dev that holds no more than /tmp", async () => {
    const { room } = await started({ sandbox: { kind: "bubblewrap", memoryMb: 64 } });
    const command = "getent hosts localhost; echo 货 | rg 货; touch /dev/a; df -m --output=size /tmp /dev/shm";
    for (const scope of [undefined, newScope()]) {
      const { output } = await room(ana).exec(command, { ...patiently, scope });
      expect(output).toMatch(/localhost\n货\n.*Read-only file system\n.*\n +64\n +64\n$/);
    }
  });

  test("commits in a worktree as the user, and shows no repository that does not point back", async () => {
    const [main, other, trees] = [folder(), folder(), folder()];
    const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
    vi.stubEnv(
      "GIT_CONFIG_GLOBAL",
      join(folder({ config: "[user]\nname = Ana 李\nemail = ana@example.com" }), "config"),
    );
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [name, repository] of Object.entries({ main, other })) {
      git(repository, "init", "-q");
      git(repository, "commit", "-qm", "First", "--allow-empty");
      git(repository, "worktree", "add", "-qb", "work", join(trees, name));
    }
    const node = await started({ sandbox: "bubblewrap", project: join(trees, "main") });
    expect(await node.sh("git commit -qm Second --allow-empty")).toBe("");
    expect(git(main, "log", "-1", "--format=%s %an %ae", "work")).toBe("Second Ana 李 ana@example.com\n");
    await node.sh(`echo gitdir: ${other}/.git/worktrees/other > .git`);
    expect(await (await node.again()).sh(`ls ${other}/.git`)).toMatch(/No such file/);
    const inRoom = await started({ sandbox: "bubblewrap" });
    expect(await inRoom.sh("git config user.name")).toBe("Agent\n");
  });

  test("stops a command that takes too much memory, alone or together, or too many processes", async () => {
    const { sh } = await started({ sandbox: { kind: "bubblewrap", memoryMb: 100 } });
    const take = (mb) => `dd if=/dev/zero bs=${mb}M count=1 status=none`;
    expect(await sh(`${take(40)} | wc -c; ${take(200)}`)).toMatch(/^41943040\n.*memory exhausted/);
    expect(await sh(`for n in 1 2 3 4; do ${take(40)} | sleep 300 & done; wait`)).toMatch(/limit of 100 MB/);
    const roomy = await started({ sandbox: "bubblewrap" });
    expect(await roomy.sh("for n in $(seq 600); do sleep 300 & done; wait")).toMatch(/limit of 512 processes/);
  });

  test("shows a virtual environment with its interpreter, and nothing else beside that", async () => {
    const base = folder({ "lib/version": "3.99\n", private: "classified", "bin/.keep": "" });
    writeFileSync(join(base, "bin/python3"), `#!/bin/sh\ncat ${base}/lib/version`, { mode: 0o755 });
    const python = folder({ "pyvenv.cfg": `home = ${base}/bin\r\n`, "bin/.keep": "" });
    await expect(probeSandbox({ kind: "bubblewrap", python })).rejects.toThrow(/python3 -m venv/);
    symlinkSync(join(base, "bin/python3"), join(python, "bin/python"));
    const { sh } = await started({ sandbox: { kind: "bubblewrap", python } });
    expect(await sh(`python; ls ${base}; echo $VIRTUAL_ENV`)).toBe(`3.99\nbin\nlib\n${python}\n`);
  });

  test("without nsenter still runs commands, and says what is lost", async () => {
    const bin = folder();
    symlinkSync(findProgram("bwrap"), join(bin, "bwrap"));
    vi.stubEnv("PATH", bin);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await probeSandbox("bubblewrap")).toMatch(/a \/tmp and a network of its own.*util-linux/);
  });

  test("refuses to run beside a definition file that is a link", async () => {
    const workspace = folder({ "CLAUDE.md": "Be exact." });
    symlinkSync("CLAUDE.md", join(workspace, "AGENTS.md"));
    const { sh } = await started({ workspace, sandbox: "bubblewrap" });
    await expect(sh("true", {})).rejects.toThrow(/AGENTS.md is a symbolic link/);
    expect(await sh("cat AGENTS.md")).toBe("Be exact.");
  });
});

describe.skipIf(noBubblewrap)("containers", () => {
  test("run without privileges or network, and no value of env is on a command line", async () => {
    const { engine, calls } = standInEngine();
    const workspace = join(folder(), 'a, "b"');
    const { room } = await started({ workspace, sandbox: { kind: "container", engine, image: "node:22", cpus: 2 } });
    expect((await room(ana).exec("echo $TOKEN", { ...patiently, env: { TOKEN: "t0p" } })).output).toBe("t0p\n");
    const wanted = [
      "run",
      "--rm",
      "--network=none",
      "--cap-drop=ALL",
      "--read-only",
      "--cpus=2",
      "--env=TOKEN",
      "node:22",
    ];
    expect(calls().at(-1)).toEqual(expect.arrayContaining(wanted));
    expect(JSON.stringify(calls())).not.toMatch(/t0p/);
  });

  test("under Podman, what covers the rooms is not filled with them", async () => {
    const { engine, calls } = standInEngine("podman");
    await (await started({ sandbox: { kind: "container", engine } })).sh("true", {});
    expect(calls().at(-1)).toContain("--mount=type=tmpfs,target=/workspace/users,readonly,notmpcopyup");
  });

  test("can write the room under rootless Docker, and fail the boot where they cannot", async () => {
    const sandboxOf = (name) => ({ sandbox: { kind: "container", engine: standInEngine(name).engine } });
    expect(await (await started(sandboxOf("rootless"))).sh("echo a > b; cat b")).toBe("a\n");
    await expect(started(sandboxOf("remapped"))).rejects.toThrow(/cannot write in/);
  });

  test("are removed when stopped, and at boot if their process is gone", async () => {
    const { engine, containers } = standInEngine("podman");
    const node = await started({ sandbox: { kind: "container", engine } });
    const stop = new AbortController();
    const options = { ...patiently, signal: stop.signal, onOutput: () => stop.abort() };
    await expect(node.room(ana).exec("echo ready; sleep 300", options)).rejects.toThrow(/abort/);
    expect(readdirSync(containers)).toEqual([]);
    const [living, dead] = [processTag(), processTag().replace(/\d+$/, "99999999")].map((tag) => `belay.${tag}.1`);
    for (const name of [living, dead]) writeFileSync(join(containers, name), "");
    await node.again();
    expect(readdirSync(containers)).toEqual([living]);
  });
});

test("a sandbox that cannot start is an error that says why", async () => {
  const failing = (pattern) => ({ code: "sandbox_error", message: expect.stringMatching(pattern) });
  const { engine } = standInEngine();
  await expect(started({ sandbox: { kind: "container", engine, image: "no-such-image" } })).rejects.toMatchObject(
    failing(/Unable to find image/),
  );
  const bin = folder();
  vi.stubEnv("PATH", bin);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(started({ sandbox: "bubblewrap" })).rejects.toMatchObject(failing(/apt install bubblewrap/));
  await expect(probeSandbox({ kind: "container" })).rejects.toMatchObject(failing(/docker or podman/));
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\necho no namespaces >&2; exit 1", { mode: 0o755 });
  await expect(probeSandbox("bubblewrap")).rejects.toMatchObject(failing(/no namespaces/));
});
