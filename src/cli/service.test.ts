import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gate } from "../../test/agents.ts";
import { listen, mockProvider } from "../../test/mock-provider.ts";
import { belay, eventually, folder, startBelay } from "./belay.fixture.ts";

const URL_LINE = /http:\S+(?=\n)/;

test("init writes a project that runs with nothing installed, and overwrites nothing", async () => {
  const cwd = folder({ "workspace/AGENTS.md": "Mine." });
  expect((await belay(["init"], { cwd })).stdout).toContain("kept   workspace/AGENTS.md");
  expect(readFileSync(join(cwd, "workspace/AGENTS.md"), "utf8")).toBe("Mine.");
  expect((await belay(["run", "What time is it?"], { cwd })).stdout).toContain("current_time, which returned");
  const [doctor, onFile] = await Promise.all([belay(["doctor"], { cwd }), belay(["init", "belay.yaml"], { cwd })]);
  expect([doctor.code, onFile.code, onFile.stderr]).toEqual([0, 2, expect.stringContaining("is a file")]);
});

test("init writes a case that eval passes, and adds .env to a .gitignore once", async () => {
  const cwd = folder({ ".gitignore": "node_modules" });
  await belay(["init"], { cwd });
  const ignored = readFileSync(join(cwd, ".gitignore"), "utf8");
  expect(ignored.split("\n")).toEqual(expect.arrayContaining(["node_modules", ".env", ".belay/"]));
  const [evaluated] = await Promise.all([belay(["eval", "cases.yaml"], { cwd }), belay(["init"], { cwd })]);
  expect([evaluated.code, evaluated.stdout]).toEqual([0, expect.stringContaining("Passed")]);
  expect(readFileSync(join(cwd, ".gitignore"), "utf8")).toBe(ignored);
});

test("an API that runs no turn and a worker share a file, log JSON, and exit 0 on SIGTERM", async () => {
  const mock = await mockProvider(["Friday."]);
  const yaml = `worker: false\nauth: { apiKeys: [{ key: "$secret:KEY", user: ana }] }\nmodel: ${JSON.stringify(mock.model)}`;
  const cwd = folder({ "belay.yaml": yaml });
  const api = startBelay(["serve", "--port", "0"], { cwd, env: { KEY: "ana-key-0123456789" } });
  const turns = `${await api.printed(URL_LINE)}/v1/agents/agent/sessions/s1/turns`;
  const headers = { authorization: "Bearer ana-key-0123456789", "content-type": "application/json" };
  const { turnId } = await (await fetch(turns, { method: "POST", headers, body: '{"input":"When?"}' })).json();
  await belay(["run", "Mine alone.", "--model", "fake:fake"], { cwd });
  expect(mock.requests).toEqual([]);

  const worker = startBelay(["worker"], { cwd });
  expect((await (await fetch(`${turns}/${turnId}?wait=true`, { headers })).json()).text).toBe("Friday.");
  for (const running of [api, worker]) {
    running.child.kill("SIGTERM");
    const { code, stderr } = await running.done;
    const logs = stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([code, logs.at(-1).msg]).toEqual([0, "stopped"]);
    expect(stderr).not.toMatch(/ana-key|When\?/);
  }
});

test("a chat request that is open at SIGTERM gets its whole answer, and no secret is logged", async () => {
  const slow = gate();
  const mock = await mockProvider([
    slow.opened.then(() => ({ calls: [{ name: "list_files", args: { path: "." } }] })),
    "Friday.",
  ]);
  const yaml = `instructions: $secret:WORD\nserver: { logText: true }\nmodel: ${JSON.stringify(mock.model)}`;
  const api = startBelay(["serve", "--port", "0"], {
    cwd: folder({ "belay.yaml": yaml }),
    env: { WORD: 'night"ingale' },
  });
  const url = await api.printed(URL_LINE);
  const body = JSON.stringify({ model: "agent", messages: [{ role: "user", content: 'Say night"ingale.' }] });
  const answer = fetch(`${url}/v1/chat/completions`, { method: "POST", body }).then((response) => response.json());
  await eventually(() => expect(mock.requests).toHaveLength(1));
  api.child.kill("SIGTERM");
  await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(503));
  slow.open();
  expect(await answer).toMatchObject({ choices: [{ message: { content: "Friday." } }] });
  const { code, stderr } = await api.done;
  expect([code, stderr.includes("ingale"), stderr.includes("Say $secret:WORD.")]).toEqual([0, false, true]);
});

test("SIGTERM ends a boot that hangs", async () => {
  const plugin = `export default [{ name: "slow", start: () => new Promise(() => process.stdout.write("starting")) }];`;
  const api = startBelay(["serve"], { cwd: folder({ "belay.yaml": "plugins: ./slow.mjs", "slow.mjs": plugin }) });
  await api.printed(/starting/);
  api.child.kill("SIGTERM");
  expect(await api.done).toMatchObject({ code: 0, stdout: "starting" });
});

test("behind auth a scheduled turn gets no shell on the host, even in a worker that allows everything", async () => {
  const mock = await mockProvider([{ calls: [{ name: "execute", args: { command: "touch ran" } }] }, "No."]);
  const config = {
    model: mock.model,
    workspace: "./w",
    permissions: { mode: "bypass" },
    auth: { apiKeys: [{ key: "$secret:NOT_ON_WORKERS", user: "ana" }] },
    schedules: [{ cron: "* * * * * *", input: "Report.", userId: "ana" }],
  };
  const cwd = folder({ "belay.yaml": JSON.stringify(config) });
  startBelay(["worker"], { cwd });
  const result = await eventually(() => mock.requests[1].messages.at(-1).content);
  expect([result, existsSync(join(cwd, "w/users/ana/ran"))]).toEqual([expect.stringContaining("allowHost"), false]);
});

test("serve says so when its port is taken", async () => {
  const port = new URL((await listen(() => {})).url).port;
  const { code, stdout, stderr } = await belay(["serve", "--port", port]);
  expect([code > 0, stdout]).toEqual([true, ""]);
  expect(stderr).toMatch(new RegExp(`belay: .*${port}`));
});

test("doctor finds a missing key, a corrupt store, a missing sandbox and a dead MCP server together", async () => {
  const cwd = folder({
    "belay.yaml":
      "model: deepseek:x\nstore: ./bad.db\nworkspace: ./w\nsandbox: { kind: container, engine: no-such-engine }",
    "bad.db": "not a database ".repeat(100),
    "w/tools.json": '{ "mcpServers": { "ports": { "command": "no-such-program" } } }',
  });
  const { code, stdout } = await belay(["doctor", "--json"], { cwd });
  const failed = JSON.parse(stdout).filter(({ status }) => status === "fail");
  const details = ["DEEPSEEK_API_KEY", "bad.db", "no-such-engine", "no-such-program"].map((word) =>
    expect.stringContaining(word),
  );
  expect([code, failed.map(({ detail }) => detail)]).toEqual([1, details]);
});

test("doctor --online finds a refused key", async () => {
  const mock = await mockProvider([{ status: 401 }]);
  const { code, stdout } = await belay(["doctor", "--online", "--model", "mock", "--base-url", mock.baseURL]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^fail {2}agent model: mock/m)]);
});

test("doctor shows the clock's zone, which may come from a module, and refuses an unknown one", async () => {
  async function doctor(timeZone) {
    const cwd = folder({ "belay.yaml": `clock: { timeZone: ${timeZone} }`, "zone.mjs": 'export default () => "UTC";' });
    return (await belay(["doctor"], { cwd })).stdout;
  }
  expect(await doctor("Asia/Shanghai")).toMatch(/^ok .*clock: .* in Asia\/Shanghai$/m);
  expect(await doctor("./zone.mjs")).toMatch(/^ok .*clock: a function/m);
  expect(await doctor("Beijing")).toMatch(/^fail .*timeZone must be an IANA time zone/s);
});
