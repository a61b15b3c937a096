import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { lacksPostgres, startPostgres } from "../../test/postgres.ts";
import { consoleFiles } from "./console.ts";
import { as, folder, gate, readEvents, SESSION, serve } from "./serve.fixture.ts";

const chat = { model: "support", messages: [{ role: "user", content: "Go." }] };

test("close fails readiness, ends streams and waits, lets a call finish, and leaves the agent open", async () => {
  const slow = gate();
  const { server, send, ask, model, agent } = await serve(() => slow.opened.then(() => "Friday."));
  const { turnId } = (await ask(`${SESSION}/turns`, { input: "When?" })).body;
  const waiting = ask(`${SESSION}/turns/${turnId}?wait=true`);
  const stream = await send(`${SESSION}/events`);
  const call = ask("/v1/chat/completions", chat);
  await vi.waitUntil(() => model.requests.length === 2, 60_000);

  const closed = server.close();
  expect((await readEvents(stream)).filter(({ frameName }) => frameName)).toEqual([]);
  expect(await waiting).toMatchObject({ status: 503, body: { error: { code: "closed" } } });
  expect([(await ask("/readyz")).status, (await ask(SESSION)).status, (await ask("/healthz")).status]).toEqual([
    503, 503, 200,
  ]);
  slow.open();
  expect((await call).body.choices[0].message.content).toBe("Friday.");
  await Promise.all([closed, server.close()]);
  await expect(send("/healthz")).rejects.toThrow();
  await expect(server.listen({ port: 0 })).rejects.toMatchObject({ code: "closed" });
  expect((await agent.session({ userId: "ana", sessionId: "s1" }).wait(turnId)).text).toBe("Friday.");
});

test("a stream ends for good when its session is deleted, and for now when its agent closes", async () => {
  const { send, turn, agent } = await serve(() => "ok");
  await turn("Go.");
  const [deleted, other] = [await send(`${SESSION}/events?after=1`), await send(`${SESSION}-other/events`)];
  await send(SESSION, undefined, as("ana"), "DELETE");
  expect((await readEvents(deleted)).at(-1).frameName).toBe("end");
  await agent.close();
  expect(await readEvents(other)).toMatchObject([{ frameName: "failure", error: { code: "closed" } }]);
});

test.skipIf(lacksPostgres)("while PostgreSQL is away the server is not ready, and a submit gets 503", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const { ask, turn } = await serve(() => "ok", { store: await postgres.database() });
  await postgres.crash();
  const [ready, submit] = await Promise.all([ask("/readyz"), ask(`${SESSION}/turns`, { input: "Go." })]);
  expect([ready.status, submit.status, submit.body.error.code]).toEqual([503, 503, "store_unavailable"]);
  await postgres.start();
  await vi.waitFor(async () => expect((await ask("/readyz")).status).toBe(200), 60_000);
  expect((await turn("Go.")).text).toBe("ok");
});

test("at drainMs a call that is still streaming is told, and close ends", async () => {
  const model = { id: "stuck", generate: (_, { emit }) => new Promise(() => emit({ type: "text", text: "It" })) };
  const { server, send } = await serve([], { model });
  const response = await send("/v1/chat/completions", { ...chat, stream: true });
  const [text] = await Promise.all([response.text(), server.close({ drainMs: 0 })]);
  expect(text).toContain('"error"');
});

test("a client that leaves a stateless call interrupts it", async () => {
  const [called, aborted] = [gate(), gate()];
  const generate = (_, { signal }) =>
    new Promise(() => {
      signal.addEventListener("abort", aborted.open);
      called.open();
    });
  const { url, ask } = await serve([], { model: { id: "stuck", generate } });
  const leave = new AbortController();
  const init = { method: "POST", headers: as("ana"), body: JSON.stringify(chat), signal: leave.signal };
  const call = fetch(`${url}/v1/chat/completions`, init);
  await called.opened;
  leave.abort();
  await expect(call).rejects.toThrow();
  await aborted.opened;
  expect((await ask("/readyz")).status).toBe(200);
});

test("a port in use is named", async () => {
  const { server, url } = await serve([]);
  await expect(server.listen({ port: Number(new URL(url).port) })).rejects.toThrow(/port is in use.*server\.port/);
});

test("it mounts under a prefix of another app, and leaves the globals alone", async () => {
  const native = [Request, Response];
  const { server } = await serve([]);
  const app = new Hono().mount("/belay", server.fetch);
  const response = await app.request("/belay/v1/agents", { headers: as("ana") });
  expect([(await response.json()).user, Request, Response]).toEqual(["ana", ...native]);
});

test("the console is served gzipped under a strict policy, and nothing else of its folder's is", async () => {
  const built = folder();
  mkdirSync(join(built, "console/assets"), { recursive: true });
  writeFileSync(join(built, "secret.js"), "");
  writeFileSync(join(built, "console/index.html"), "<title>Console</title>");
  writeFileSync(join(built, "console/assets/app-1a2b.js"), "run()");
  const files = consoleFiles(join(built, "console"));
  const get = (path, headers = {}) => files(new Request("http://localhost/", { headers }), path);

  const page = await get("/");
  expect(await page.text()).toBe("<title>Console</title>");
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await get("/", { "if-none-match": page.headers.get("etag") })).status).toBe(304);
  const script = await get("/assets/app-1a2b.js", { "accept-encoding": "br, gzip" });
  expect(gunzipSync(await script.arrayBuffer()).toString()).toBe("run()");
  expect(script.headers.get("cache-control")).toContain("immutable");
  expect(await get("/../secret.js")).toBeUndefined();
  expect(await (await consoleFiles(join(built, "none"))(new Request("http://localhost/"), "/")).text()).toMatch(
    /no console/,
  );
});
