import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { until } from "../../src/testing/store-conformance/fixture.ts";
import { folder } from "../folder.ts";
import { lacksPostgres, PASSWORD, startPostgres } from "../postgres.ts";

const root = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const { services, configs } = parse(readFileSync(root("compose.yaml"), "utf8"), { merge: true });

/** Runs a service's command with its config and environment, as a plain process. */
function start(name, port) {
  const cwd = folder();
  const config = configs.belay.content.replaceAll("$$", "$").replace("@postgres/belay", `@127.0.0.1:${port}/postgres`);
  writeFileSync(join(cwd, "belay.yaml"), config);
  const variables = { POSTGRES_PASSWORD: PASSWORD, API_KEY: "test-key" };
  const fill = (text) =>
    text?.replace(/\$\{(\w+):[-?](.*)\}/, (_, variable, otherwise) => variables[variable] ?? otherwise);
  const env = Object.fromEntries(Object.entries(services[name].environment).map(([key, text]) => [key, fill(text)]));
  const child = spawn(process.execPath, [root("dist/bin.js"), ...services[name].command], {
    cwd,
    env: { ...env, BELAY_SERVER_PORT: "0" },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const failed = once(child, "close").then(() => Promise.reject(new Error(log)));
  return Promise.race([once(child.stdout, "data").then(String), failed]);
}

test.skipIf(lacksPostgres)(
  "the Compose file's API leaves turns to its worker, and answers 503 while PostgreSQL is away",
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const [url] = /http\S+/.exec(await start("api", server.port));
    const headers = { authorization: "Bearer test-key", "x-user-id": "ana", "content-type": "application/json" };
    const session = (path, init) => fetch(new URL(`/v1/agents/assistant/sessions/s${path}`, url), { headers, ...init });
    const submit = () => session("/turns", { method: "POST", body: JSON.stringify({ input: "Hello." }) });
    const ready = async () => (await fetch(new URL("/readyz", url))).status;

    const { turnId } = await (await submit()).json();
    await server.crash();
    const refusal = await submit();
    expect([refusal.status, (await refusal.json()).error.code]).toEqual([503, "store_unavailable"]);
    await until("readiness to fail", async () => (await ready()) === 503);
    await server.start();
    await until("readiness to return", async () => (await ready()) === 200);

    expect((await (await session("")).json()).messages.filter(({ role }) => role === "assistant")).toEqual([]);
    await start("worker", server.port);
    expect(await (await session(`/turns/${turnId}?wait=true`)).json()).toMatchObject({ status: "completed" });
  },
);
