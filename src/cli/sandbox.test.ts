import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "./belay.fixture.ts";
import { loadConfig } from "./config/load.ts";

const load = (cwd, env = {}) =>
  loadConfig({ values: { config: join(cwd, "belay.yaml") }, switches: new Set() }, "turns", env);

async function doctorOn(files, ...flags) {
  const { stdout } = await belay(["doctor", "--json", ...flags], { cwd: folder(files) });
  return JSON.parse(stdout).filter(({ check }) => /sandbox|^config/.test(check));
}

test("inheritEnv leaves out what the file names as a secret, and python is found from the file", async () => {
  const yaml = [
    "model: { model: m, baseURL: 'http://127.0.0.1:1', apiKey: $secret:PLAIN }",
    "shell: { inheritEnv: true, idleMs: 5000 }",
    "sandbox: { kind: bubblewrap, python: .venv, memoryMb: 500 }",
  ];
  const cwd = folder({ "belay.yaml": yaml.join("\n") });
  const [{ shell, sandbox }] = (await load(cwd, { PLAIN: "sk-1" })).agents;
  expect(shell).toEqual({ inheritEnv: { except: ["PLAIN", "PLAIN_FILE"] }, idleMs: 5000 });
  expect(sandbox.python).toBe(join(cwd, ".venv"));
});

test("sandbox may name a provider's module, which doctor opens only with --online", async () => {
  const files = {
    "belay.yaml": "model: fake:fake\nsandbox: ./cloud.mjs",
    "cloud.mjs": 'export default { open() { throw new Error("out of credit"); } };',
  };
  expect((await doctorOn(files)).at(-1)).toMatchObject({ status: "ok", detail: expect.stringMatching(/--online/) });
  expect((await doctorOn(files, "--online")).at(-1)).toMatchObject({
    status: "fail",
    detail: expect.stringMatching(/credit/),
  });
  await expect(load(folder({ ...files, "cloud.mjs": "export default 1;" }))).rejects.toThrow(
    /must be a SandboxProvider/,
  );
});

test("doctor tries a command prefix, and warns a service that its rooms would share the machine", async () => {
  const yaml =
    "model: fake:fake\nsandbox: { kind: command, prefix: [nice, -n, 5] }\nauth: { apiKeys: [{ key: 0123456789abcdef0123, user: ana }] }";
  expect((await doctorOn({ "belay.yaml": yaml })).slice(1)).toMatchObject([
    { status: "ok", detail: "command runs commands" },
    { status: "warn", detail: expect.stringMatching(/all rooms share/) },
  ]);
});
