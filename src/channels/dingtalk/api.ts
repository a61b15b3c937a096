import { ChannelError, type ChannelHost } from "../define.ts";
import { type AccessToken, cacheAccessToken } from "../shared/access-token.ts";
import { joinURL } from "../shared/base-url.ts";
import { MissingPermission } from "../shared/missing-permission.ts";

export interface DingTalkSettings {
  clientId: string;
  clientSecret: string;
  /** An AI card template with a Markdown variable named `content`. With it, answers stream. */
  cardTemplateId?: string;
  baseURL?: string;
}

export interface DingTalkApi {
  fetchToken(signal: AbortSignal): Promise<AccessToken>;
  /** Returns the address of a socket, which can be used once. */
  openStream(topic: string, signal: AbortSignal): Promise<URL>;
  call<T>(method: "POST" | "PUT", path: string, body: object, signal: AbortSignal): Promise<T>;
  /** Returns false if the session webhook has lapsed. */
  postToSession(webhook: string, body: object, signal: AbortSignal): Promise<boolean>;
  /** Returns the media id. */
  upload(type: "image" | "file", file: File, signal: AbortSignal): Promise<string>;
}

/** The newer API fails with a status and a `code`; the older one, with status 200 and an `errcode`. */
interface Outcome {
  status: number;
  body: { code?: string; message?: string; errcode?: number; errmsg?: string };
}

const RATE_LIMITED = /QpsLimit|too\.?fast|^too\.many\.|^(90002|90018|130101|410100)$/i;
const TOKEN_REFUSED = /^(InvalidAuthentication|40001|40014|42001)$/i;
const BUSY = "-1";

const codeOf = ({ status, body }: Outcome) => String(body.errcode || body.code || status);
const isRateLimited = (outcome: Outcome) => outcome.status === 429 || RATE_LIMITED.test(codeOf(outcome));
const isTokenRefused = (outcome: Outcome) => outcome.status === 401 || TOKEN_REFUSED.test(codeOf(outcome));
const succeeded = ({ status, body }: Outcome) => status < 300 && !body.errcode;

function errorOf(outcome: Outcome): Error {
  const { status, body } = outcome;
  const code = codeOf(outcome);
  const cause = `${body.message ?? body.errmsg ?? "no reason given"} (${code})`;
  if (isRateLimited(outcome)) return new ChannelError("rate_limited", `DingTalk limits the rate: ${cause}`);
  if (isTokenRefused(outcome)) {
    return new ChannelError(
      "unauthorized",
      `DingTalk refused the credentials: ${cause}. Check clientId and clientSecret.`,
    );
  }
  if (status === 403) return new MissingPermission("DingTalk", cause);
  if (status >= 500 || code === BUSY) return new Error(`DingTalk failed: ${cause}`);
  return new ChannelError("rejected", `DingTalk rejected the call: ${cause}`);
}

function resultOf<T>(outcome: Outcome): T {
  if (!succeeded(outcome)) throw errorOf(outcome);
  return outcome.body as T;
}

export function createApi({ clientId, clientSecret, baseURL }: DingTalkSettings, host: ChannelHost): DingTalkApi {
  const apiURL = (path: string) => joinURL(baseURL ?? "https://api.dingtalk.com", path);
  const uploadURL = joinURL(baseURL ?? "https://oapi.dingtalk.com", "/media/upload");

  async function request(url: string, init: RequestInit): Promise<Outcome> {
    const response = await host.fetch(url, init);
    const { status } = response;
    const body = await response.json().catch(() => undefined);
    // A gateway's error page says nothing about the message, so the call is tried again.
    if (!body && status !== 429) throw new Error(`DingTalk answered with status ${status} and no JSON.`);
    return { status, body: body ?? {} };
  }

  function requestJson(method: string, url: string, body: object, signal: AbortSignal, token?: string) {
    // Without `accept`, DingTalk answers in XML.
    const headers = new Headers({ "content-type": "application/json", accept: "application/json" });
    if (token) headers.set("x-acs-dingtalk-access-token", token);
    return request(url, { method, headers, body: JSON.stringify(body), signal });
  }

  /** Makes a call whose body holds the credentials, so that whatever is rejected is wrong with them. */
  async function logIn<T>(path: string, body: object, signal: AbortSignal): Promise<T> {
    const outcome = await requestJson("POST", apiURL(path), body, signal);
    const isRejected = outcome.status === 400 && !isRateLimited(outcome);
    return resultOf(isRejected ? { ...outcome, status: 401 } : outcome);
  }

  async function fetchToken(signal: AbortSignal): Promise<AccessToken> {
    const credentials = { appKey: clientId, appSecret: clientSecret };
    const token = await logIn<{ accessToken: string; expireIn: number }>(
      "/v1.0/oauth2/accessToken",
      credentials,
      signal,
    );
    return { value: token.accessToken, lifetimeSeconds: token.expireIn };
  }
  const withToken = cacheAccessToken(fetchToken);

  return {
    fetchToken,
    async openStream(topic, signal) {
      const body = { clientId, clientSecret, ua: "belay", subscriptions: [{ type: "CALLBACK", topic }] };
      const opened = await logIn<{ endpoint: string; ticket: string }>("/v1.0/gateway/connections/open", body, signal);
      const url = new URL(opened.endpoint);
      url.searchParams.set("ticket", opened.ticket);
      return url;
    },
    async call(method, path, body, signal) {
      const attempt = (token: string) => requestJson(method, apiURL(path), body, signal, token);
      return resultOf(await withToken(signal, attempt, isTokenRefused));
    },
    async postToSession(webhook, body, signal) {
      const outcome = await requestJson("POST", webhook, body, signal);
      if (outcome.status >= 500 || isRateLimited(outcome)) throw errorOf(outcome);
      return succeeded(outcome);
    },
    async upload(type, file, signal) {
      const body = new FormData();
      body.set("media", file);
      const attempt = (token: string) =>
        request(`${uploadURL}?${new URLSearchParams({ access_token: token, type })}`, { method: "POST", body, signal });
      return resultOf<{ media_id: string }>(await withToken(signal, attempt, isTokenRefused)).media_id;
    },
  };
}
