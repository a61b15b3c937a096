import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test } from "vitest";
import { createServer } from "./index.ts";
import { isLoopback } from "./origins.ts";
import { AGENT_PATH, routes } from "./routes/index.ts";
import { AGENT, agentOf, as, auth, rawStatus, SESSION, serve, tool } from "./serve.fixture.ts";

describe("API keys", () => {
  test("every route but the operators' and the card needs a known key", async () => {
    const { send } = await serve([]);
    const protocols = [
      "/v1/chat/completions",
      "/v1/models",
      ...["agui", "a2a", "mcp"].map((name) => `${AGENT}/${name}`),
    ];
    const guarded = [
      ...routes.map(({ method, path }) => [
        method,
        (AGENT_PATH + path).replace("{agent}", "support").replace(/\{\w+\}/g, "1"),
      ]),
      ...protocols.map((path) => ["POST", path]),
      ["GET", "/v1/agents"],
    ];
    for (const [method, path] of guarded) {
      for (const headers of [{}, as("eve")]) {
        const { status, headers: answered } = await send(path, undefined, headers, method);
        expect([path, status, answered.get("www-authenticate")]).toEqual([path, 401, "Bearer"]);
      }
    }
    for (const path of ["/", "/healthz", "/readyz", "/metrics", "/openapi.json"]) {
      expect((await send(path, undefined, {})).status).toBe(200);
    }
  });

  test("a user reaches only their own sessions, whatever the request claims", async () => {
    const script = ({ messages }) => (/nightingale/.test(messages[0].content) ? { calls: [{ name: "pay" }] } : "ok");
    const { ask, send, turn, agent } = await serve(script, { tools: [tool("pay", () => "paid", { approval: true })] });
    const { turnId, pending } = await turn("Pay nightingale.");
    const bo = { ...as("bo"), "x-user-id": "ana" };
    const reads = ["", "/export", "/events?follow=false", "/requests/2", `/turns/${turnId}`].map(
      (rest) => SESSION + rest,
    );
    for (const path of [
      ...reads,
      `${AGENT}/pending`,
      `${AGENT}/sessions?userId=ana`,
      `${AGENT}/sessions?q=nightingale`,
    ]) {
      expect(await (await send(path, undefined, bo)).text()).not.toMatch(/nightingale|"pay"/);
    }
    const approval = { id: pending[0].id, answer: { decision: "approve" }, userId: "ana" };
    expect((await ask(`${SESSION}/respond`, approval, bo)).status).toBe(404);
    await ask(SESSION, undefined, bo, "DELETE");
    expect(await agent.session({ userId: "ana", sessionId: "s1" }).pending()).toEqual(pending);
  });

  test("a trusted key names its user, in any script, and must name one", async () => {
    const { ask } = await serve([]);
    const named = (user) => ({ ...as("backend"), "x-user-id": Buffer.from(user).toString("latin1") });
    expect((await ask("/v1/agents", undefined, named("张三"))).body.user).toBe("张三");
    for (const headers of [as("backend"), named(""), named("x".repeat(257))]) {
      expect(await ask(SESSION, undefined, headers)).toMatchObject({
        status: 400,
        body: { error: { message: expect.stringMatching(/X-User-Id/) } },
      });
    }
  });

  test.each([
    [{ auth }, "true"],
    [{}, "false"],
  ])("a session is untrusted only behind auth: %#", async (settings, untrusted) => {
    const script = [{ calls: [{ name: "trust" }] }, ({ messages }) => messages.at(-1).content];
    const { turn } = await serve(script, { tools: [tool("trust", (_, ctx) => String(ctx.untrusted))] }, settings);
    expect((await turn("Go.")).text).toBe(untrusted);
  });
});

describe("JWT", async () => {
  const [signing, foreign] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const keys = [{ ...(await exportJWK(signing.publicKey)), kid: "k1" }];
  const good = { sub: "ana", email: "ana@example.com", iss: "issuer", aud: "belay", exp: 4e9 };
  const sign = (claims, key = signing.privateKey, header = { alg: "ES256", kid: "k1" }) =>
    new SignJWT({ ...good, ...claims }).setProtectedHeader(header).sign(key);

  async function serveWithIssuer(jwt = {}, status = 200) {
    const issuer = createHttpServer((_, response) => response.writeHead(status).end(JSON.stringify({ keys })));
    await once(issuer.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => issuer.close().closeAllConnections());
    const jwksUrl = `http://127.0.0.1:${issuer.address().port}/jwks`;
    const { ask } = await serve(
      [],
      {},
      { auth: { ...auth, jwt: { jwksUrl, issuer: "issuer", audience: "belay", ...jwt } } },
    );
    return async (token) =>
      ask("/v1/agents", undefined, { authorization: `bearer ${await token}`, "x-user-id": "eve" });
  }

  test("the user is the token's subject or the claim that is set, and keys work beside it", async () => {
    const whoIs = await serveWithIssuer();
    expect([(await whoIs(sign({}))).body.user, (await whoIs("bo-key")).body.user]).toEqual(["ana", "bo"]);
    expect((await (await serveWithIssuer({ userClaim: "email" }))(sign({}))).body.user).toBe("ana@example.com");
  });

  test.each([
    ["expired", () => sign({ exp: 1 }), /expired/],
    ["another issuer's", () => sign({ iss: "other" }), /"iss"/],
    ["for another audience", () => sign({ aud: "other" }), /"aud"/],
    ["of no one", () => sign({ sub: "" }), /"sub"/],
    ["signed by another key", () => sign({}, foreign.privateKey), /not valid/],
    ["of an unknown key", () => sign({}, foreign.privateKey, { alg: "ES256", kid: "k2" }), /not valid/],
    [
      "signed with a shared secret",
      () => sign({}, Buffer.from(JSON.stringify(keys[0])), { alg: "HS256" }),
      /not valid/,
    ],
    ["unsigned", () => new UnsecuredJWT(good).encode(), /not valid/],
    ["not a JWT", () => "a.b.c", /not valid/],
  ])("a token that is %s gets 401", async (_, token, message) => {
    const { status, body } = await (await serveWithIssuer())(token());
    expect([status, body.error.message]).toEqual([401, expect.stringMatching(message)]);
  });

  test("an issuer that is down is a 503, so that no one is signed out", async () => {
    const { status, body } = await (await serveWithIssuer({}, 500))(sign({}));
    expect([status, body.error.code]).toEqual([503, "auth_unavailable"]);
  });
});

describe("with no auth", () => {
  test("loopback is told from names that only look like it", () => {
    const names = ["localhost", "LOCALHOST", "app.localhost", "127.0.0.1", "127.8.0.1", "::1", "[::1]"];
    const others = ["0.0.0.0", "::", "192.0.2.1", "127.0.0.1.example.com", "localhost.example.com", "notlocalhost"];
    expect([...names, ...others].filter(isLoopback)).toEqual(names);
  });

  test("the server listens on loopback alone", async () => {
    const { server } = await serve([], {}, {});
    await expect(server.listen({ host: "0.0.0.0", port: 0 })).rejects.toThrow(/only on loopback.*Set auth/);
  });

  test("a foreign Host or Origin is refused", async () => {
    const { url } = await serve([], {}, { cors: "https://app.example.com/" });
    const statusOf = (headers) => rawStatus(`${url}${SESSION}/interrupt`, headers);
    const foreign = [
      { host: "elsewhere.example" },
      ...["https://elsewhere.example", "null", "http://localhost:1"].map((origin) => ({ origin })),
    ];
    expect(await Promise.all(foreign.map(statusOf))).toEqual([403, 403, 403, 403]);
    expect(await Promise.all([{}, { origin: url }, { origin: "https://app.example.com" }].map(statusOf))).toEqual([
      202, 202, 202,
    ]);
  });
});

test("CORS is off until configured, and then only for the origins listed", async () => {
  const origin = "https://app.example.com";
  const preflight = {
    origin,
    "access-control-request-method": "POST",
    "access-control-request-headers": "authorization",
  };
  const allowed = (response) => response.headers.get("access-control-allow-origin");
  const off = await serve([]);
  expect(allowed(await off.send(`${SESSION}/turns`, undefined, preflight, "OPTIONS"))).toBeNull();

  const { send } = await serve([], {}, { auth, server: { cors: [origin] } });
  for (const path of [`${SESSION}/turns`, "/v1/chat/completions"]) {
    const asked = await send(path, undefined, preflight, "OPTIONS");
    expect([asked.status, allowed(asked), asked.headers.get("access-control-allow-headers")]).toEqual([
      204,
      origin,
      "authorization",
    ]);
  }
  expect(allowed(await send(SESSION, undefined, { origin }))).toBe(origin);
  expect(allowed(await send(SESSION, undefined, { ...as("ana"), origin: "https://elsewhere.example" }))).toBeNull();
});

test("wrong options are listed together, and no key is shown", async () => {
  const { agent } = await agentOf([]);
  const apiKeys = [{ key: "top secret", user: "ana" }, { key: "hunter2" }, { key: "hunter2", user: "bo" }];
  const options = { agents: [agent, agent], auth: { apiKeys }, server: { prot: 1, limits: { queuedTurns: 0 } } };
  const { code, message } = await createServer(options).catch((error) => error);
  expect(code).toBe("invalid_config");
  for (const fault of ["agents[1]", "[0].key", "[1].user", "[2].key repeats", "did you mean port", "queuedTurns"]) {
    expect(message).toContain(fault);
  }
  expect(message).not.toMatch(/top secret|hunter2/);
  await expect(createServer({ agents: [agent], auth: { apiKeys: [] } })).rejects.toThrow(/lets no one in/);
  await expect(createServer({ agents: [agent], cors: "*" })).rejects.toThrow(/any web page/);
});
