// The requests to an OAuth provider. The MCP SDK makes them, so import this file on first use.

import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  IssuerMismatchError,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/client";
import type { OAuthServer } from "../../core/credentials.ts";
import { messageOf } from "../../core/errors.ts";
import { clip } from "../../lib/text.ts";
import { providerFetch as fetchFn } from "./provider-fetch.ts";

export type Client = OAuthClientInformationMixed;

/** Where a server's users sign in. It is stored with their tokens. */
export interface Provider {
  url: string;
  metadata?: AuthorizationServerMetadata;
  /** The server, as the provider knows it (RFC 8707). */
  resource?: string;
  scope?: string;
}

/** The outcome of a request for tokens. `refused` is the provider's error code. A provider that is down throws. */
export type Grant = { tokens: OAuthTokens } | { refused: string };

const TEMPORARY_ERRORS = ["server_error", "temporarily_unavailable", "too_many_requests"];
const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

/** A server may name its provider, but not lead from `https` to `http`, or to an address such as `javascript:`. */
function assertUsable(address: string | URL, server: OAuthServer): void {
  const { protocol } = new URL(address);
  if (protocol === "https:" || protocol === new URL(server.url).protocol) return;
  throw new Error(`it names an address that is not https: ${clip(String(address), 200)}`);
}

const readChallenge = (wwwAuthenticate = "") =>
  extractWWWAuthenticateParams(new Response(null, { headers: { "www-authenticate": wwwAuthenticate } }));

async function discoverProvider(server: OAuthServer, wwwAuthenticate: string | undefined): Promise<Provider> {
  const challenge = readChallenge(wwwAuthenticate);
  // A server's address may have a secret in its query.
  const { origin, pathname } = new URL(server.url);
  const found = await discoverOAuthServerInfo(origin + pathname, {
    resourceMetadataUrl: challenge.resourceMetadataUrl?.origin === origin ? challenge.resourceMetadataUrl : undefined,
    fetchFn(address, init) {
      assertUsable(address, server);
      return fetchFn(address, init);
    },
  });
  const { resource, scopes_supported: scopes } = found.resourceMetadata ?? {};
  if (resource && !checkResourceAllowed({ requestedResource: server.url, configuredResource: resource })) {
    throw new Error(`it asks for a token of another server, ${clip(resource, 200)}`);
  }
  const metadata = found.authorizationServerMetadata;
  const url = found.authorizationServerUrl;
  assertUsable(metadata?.authorization_endpoint ?? url, server);
  if (metadata?.registration_endpoint) assertUsable(metadata.registration_endpoint, server);
  return { url, metadata, resource, scope: server.client?.scopes?.join(" ") ?? challenge.scope ?? scopes?.join(" ") };
}

/** The provider that the settings name, or else the one that the server names. */
export async function findProvider(server: OAuthServer, wwwAuthenticate: string | undefined): Promise<Provider> {
  const { authorizationUrl, tokenUrl, scopes } = server.client ?? {};
  if (!authorizationUrl || !tokenUrl) return discoverProvider(server, wwwAuthenticate);
  const url = new URL(authorizationUrl).origin;
  const endpoints = { authorization_endpoint: authorizationUrl, token_endpoint: tokenUrl };
  // The settings name no issuer, and with none the SDK does not compare the callback's.
  const metadata = { ...endpoints, response_types_supported: ["code"] } as AuthorizationServerMetadata;
  return { url, metadata, scope: scopes?.join(" ") ?? readChallenge(wwwAuthenticate).scope };
}

export function register({ url, metadata, scope }: Provider, name: string, redirectUrl: string): Promise<Client> {
  const clientMetadata = {
    client_name: name,
    redirect_uris: [redirectUrl],
    // An OpenID provider refuses a loopback address unless the client is native.
    application_type: LOOPBACK_HOSTS.includes(new URL(redirectUrl).hostname) ? "native" : "web",
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: metadata?.token_endpoint_auth_methods_supported?.includes("none") ? "none" : undefined,
  };
  return registerClient(url, { metadata, clientMetadata, scope, fetchFn });
}

/** The address that the person opens, and the PKCE verifier that goes with it. */
export async function authorizationUrl(
  { url, ...provider }: Provider,
  clientInformation: Client,
  request: { redirectUrl: string; state: string },
): Promise<{ url: string; verifier: string }> {
  const started = await startAuthorization(url, { ...provider, clientInformation, ...request });
  return { url: started.authorizationUrl.href, verifier: started.codeVerifier };
}

/** A provider's own words may quote a token or the client's secret, so only its error code is passed on. */
async function grantOf(request: Promise<OAuthTokens>): Promise<Grant> {
  try {
    return { tokens: await request };
  } catch (error) {
    if (error instanceof IssuerMismatchError) return { refused: "the answer came from another provider" };
    if (error instanceof SyntaxError) throw new Error("its answer is not JSON");
    if (!(error instanceof OAuthError)) throw new Error(clip(messageOf(error), 300));
    const code = /^[\w.-]{1,64}$/.test(error.code) ? error.code : "unknown_error";
    if (TEMPORARY_ERRORS.includes(code)) throw new Error(code);
    return { refused: code };
  }
}

/** Whatever its body says, such a status is no refusal of the user's grant. */
const tokenFetch: typeof fetchFn = async (address, init) => {
  const response = await fetchFn(address, init);
  if (response.status >= 500 || response.status === 429) throw new Error(`status ${response.status}`);
  return response;
};

export function exchangeCode(
  { url, metadata, resource }: Provider,
  clientInformation: Client,
  request: { authorizationCode: string; codeVerifier: string; redirectUri: string; iss: string | undefined },
): Promise<Grant> {
  return grantOf(
    exchangeAuthorization(url, { metadata, resource, clientInformation, ...request, fetchFn: tokenFetch }),
  );
}

export function refreshTokens(
  { url, metadata, resource }: Provider,
  clientInformation: Client,
  refreshToken: string,
): Promise<Grant> {
  return grantOf(
    refreshAuthorization(url, { metadata, resource, clientInformation, refreshToken, fetchFn: tokenFetch }),
  );
}
