import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { remoteAuth } from "belay-harness/plugins";
import { onTestFinished } from "vitest";
import { tool } from "../../../test/agents.ts";

export const KEY = "0123456789abcdef".repeat(2);
export const REDIRECT_URL = "http://127.0.0.1:1/v1/oauth/callback";

/**
 * An OAuth provider on loopback, with an API behind it at `/api`. It signs in the `person` of the query, and refuses if
 * there is none. Each refresh token works once.
 */
export async function startProvider() {
  const redirects = new Map();
  const codes = new Map();
  const access = new Map();
  const refresh = new Map();
  const provider = {
    url: "",
    redirects,
    access,
    refresh,
    issued: [],
    /** For whom the API has done something. */
    served: [],
    refreshes: 0,
    isDown: false,
    expiresIn: 3600,
    metadata: {},
    beforeToken: async () => {},
  };

  async function grantTokens(form) {
    await provider.beforeToken();
    if (provider.isDown) return [503, { error: "invalid_grant" }];
    const code = codes.get(form.get("code"));
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const person = code?.challenge === challenge ? code.person : refresh.get(form.get("refresh_token"));
    codes.delete(form.get("code"));
    refresh.delete(form.get("refresh_token"));
    if (form.has("refresh_token")) provider.refreshes++;
    if (!person) return [400, { error: "invalid_grant", error_description: `Unknown: ${form}` }];
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    access.set(access_token, person);
    refresh.set(refresh_token, person);
    provider.issued.push(access_token, refresh_token);
    return [200, { token_type: "bearer", expires_in: provider.expiresIn, access_token, refresh_token }];
  }

  function authorize(query) {
    if (redirects.get(query.get("client_id")) !== query.get("redirect_uri")) return [400, {}];
    const code = randomUUID();
    codes.set(code, { person: query.get("person"), challenge: query.get("code_challenge") });
    const outcome = query.get("person") ? { code } : { error: "access_denied" };
    const back = new URLSearchParams({ ...outcome, state: query.get("state") });
    return [302, {}, { location: `${query.get("redirect_uri")}?${back}` }];
  }

  async function answer(request) {
    const { url } = provider;
    const { pathname, searchParams } = new URL(request.url, url);
    switch (pathname) {
      case "/about":
        return [200, { resource: `${url}/api`, authorization_servers: [url], scopes_supported: ["book"] }];
      case "/.well-known/oauth-authorization-server": {
        const endpoints = {
          authorization_endpoint: `${url}/a`,
          token_endpoint: `${url}/t`,
          registration_endpoint: `${url}/r`,
        };
        return [200, { issuer: url, response_types_supported: ["code"], ...endpoints, ...provider.metadata }];
      }
      case "/r": {
        const client = { ...JSON.parse(await text(request)), client_id: randomUUID() };
        redirects.set(client.client_id, client.redirect_uris[0]);
        return [201, client];
      }
      case "/a":
        return authorize(searchParams);
      case "/t":
        return grantTokens(new URLSearchParams(await text(request)));
      case "/api": {
        const { authorization } = request.headers;
        const person = access.get(authorization?.slice("Bearer ".length));
        if (!person) return [401, {}, { "www-authenticate": `Bearer resource_metadata="${url}/about"` }];
        provider.served.push(person);
        return [200, `Booked for ${person} with ${authorization}`];
      }
      default:
        return [404, {}];
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(request);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  provider.url = `http://127.0.0.1:${server.address().port}`;
  return provider;
}

/** A write that calls the provider's API as the user. */
export function bookTool(provider, settings = { oauth: true }, rest = {}) {
  const url = `${provider.url}/api`;
  const crm = remoteAuth({ name: "crm", url, ...settings });
  async function run(args, ctx) {
    const response = await (await crm.forUser(ctx)).send((headers) => fetch(url, { headers }));
    return `${await response.json()} ${JSON.stringify(args)}`;
  }
  return tool("book", run, rest);
}

/** Opens a sign-in's link as `person`, and gives the address that the browser is sent back to. */
export async function consent(link, person = "") {
  const response = await fetch(`${link}&person=${person}`, { redirect: "manual" });
  return new URL(response.headers.get("location"));
}
