import { ChannelError, type ChannelHost } from "../define.ts";
import { cacheAccessToken } from "../shared/access-token.ts";
import { joinURL } from "../shared/base-url.ts";
import { MissingPermission } from "../shared/missing-permission.ts";

export const FEISHU_URL = "https://open.feishu.cn";

export interface FeishuSettings {
  appId: string;
  appSecret: string;
  /** With both, events come by webhook. Without them, by the long connection. */
  encryptKey?: string;
  verificationToken?: string;
  /** `https://open.larksuite.com` for Lark. */
  baseURL?: string;
}

export interface FeishuApi {
  /** Calls `/open-apis` + `path`, and returns the answer's `data`. */
  call<T>(method: string, path: string, body: object | undefined, signal: AbortSignal): Promise<T>;
  download(path: string, signal: AbortSignal): Promise<Uint8Array>;
  /** The bot's own id and name. They are fetched once. */
  bot(): Promise<Bot>;
}

interface Bot {
  open_id: string;
  app_name: string;
}

/** `body` is the JSON of the answer, which a downloaded file lacks. */
interface Outcome {
  response: Response;
  body?: { code?: number; msg?: string; data?: unknown };
}

const BOT_TIMEOUT_MS = 10_000;
const RATE_LIMITED = [99991400, 230020, 11232, 11233];
const TOKEN_REFUSED = [99991661, 99991663, 99991664, 99991668];
/** The app lacks a permission, is not a bot, or calls from an address that it does not list. */
const NOT_PERMITTED = [99991672, 99991401, 230006, 11205];
const STILL_SENDING = 230049;

/** Feishu will never take the call as it is. Some codes have another way to go. */
class Rejection extends ChannelError {
  readonly feishuCode: number;

  constructor(feishuCode: number, cause: string) {
    super("rejected", `Feishu rejected the call: ${cause}`);
    this.feishuCode = feishuCode;
  }
}

export const isRejection = (error: unknown, codes: number[]): boolean =>
  error instanceof Rejection && codes.includes(error.feishuCode);

export const refusedCredentials = (cause: string): ChannelError =>
  new ChannelError("unauthorized", `Feishu refused the credentials: ${cause}. Check appId and appSecret.`);

const isTokenRefused = ({ body }: Outcome) => TOKEN_REFUSED.includes(body?.code ?? 0);

function errorOf({ response, body }: Outcome): Error {
  const code = body?.code ?? response.status;
  const cause = `${body?.msg ?? "no reason given"} (${code})`;
  if (response.status === 429 || RATE_LIMITED.includes(code)) {
    const retryAfterMs = Number(response.headers.get("x-ogw-ratelimit-reset")) * 1000 || undefined;
    return new ChannelError("rate_limited", `Feishu limits the rate: ${cause}`, { retryAfterMs });
  }
  if (response.status === 401 || TOKEN_REFUSED.includes(code)) return refusedCredentials(cause);
  if (NOT_PERMITTED.includes(code)) return new MissingPermission("Feishu", cause);
  if (!body || response.status >= 500 || code === STILL_SENDING) return new Error(`Feishu failed: ${cause}`);
  return new Rejection(code, cause);
}

function bodyOf<T>(outcome: Outcome): T {
  if (!outcome.response.ok || outcome.body?.code !== 0) throw errorOf(outcome);
  return outcome.body as T;
}

async function readOutcome(response: Response): Promise<Outcome> {
  return { response, body: (await response.json().catch(() => undefined)) as Outcome["body"] };
}

export function createApi({ appId, appSecret, baseURL = FEISHU_URL }: FeishuSettings, host: ChannelHost): FeishuApi {
  function request(method: string, path: string, body: object | undefined, signal: AbortSignal, token?: string) {
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    const isJson = body !== undefined && !(body instanceof FormData);
    if (isJson) headers.set("content-type", "application/json; charset=utf-8");
    const init = { method, headers, body: isJson ? JSON.stringify(body) : (body as FormData | undefined), signal };
    return host.fetch(joinURL(baseURL, `/open-apis${path}`), init);
  }

  const withToken = cacheAccessToken(async (signal) => {
    const credentials = { app_id: appId, app_secret: appSecret };
    const outcome = await readOutcome(
      await request("POST", "/auth/v3/tenant_access_token/internal", credentials, signal),
    );
    if (outcome.body?.code && errorOf(outcome) instanceof Rejection) {
      throw refusedCredentials(`${outcome.body.msg} (${outcome.body.code})`);
    }
    const token = bodyOf<{ tenant_access_token: string; expire: number }>(outcome);
    return { value: token.tenant_access_token, lifetimeSeconds: token.expire };
  });

  async function callForBody<T>(method: string, path: string, body: object | undefined, signal: AbortSignal) {
    const attempt = async (token: string) => readOutcome(await request(method, path, body, signal, token));
    return bodyOf<T>(await withToken(signal, attempt, isTokenRefused));
  }

  let bot: Promise<Bot> | undefined;
  async function fetchBot(): Promise<Bot> {
    try {
      return (await callForBody<{ bot: Bot }>("GET", "/bot/v3/info", undefined, AbortSignal.timeout(BOT_TIMEOUT_MS)))
        .bot;
    } catch (error) {
      bot = undefined;
      throw error;
    }
  }

  return {
    async call<T>(method: string, path: string, body: object | undefined, signal: AbortSignal) {
      return (await callForBody<{ data: T }>(method, path, body, signal)).data;
    },
    async download(path, signal) {
      async function attempt(token: string): Promise<Outcome> {
        const response = await request("GET", path, undefined, signal, token);
        return response.ok ? { response } : readOutcome(response);
      }
      const outcome = await withToken(signal, attempt, isTokenRefused);
      if (!outcome.response.ok) throw errorOf(outcome);
      return new Uint8Array(await outcome.response.arrayBuffer());
    },
    bot() {
      bot ??= fetchBot();
      return bot;
    },
  };
}
