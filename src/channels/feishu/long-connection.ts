import { BelayError, proxyAgentFor, unlessAborted } from "../../kit.ts";
import { ChannelError, type ChannelHost } from "../define.ts";
import { joinURL } from "../shared/base-url.ts";
import { FEISHU_URL, type FeishuSettings, refusedCredentials } from "./api.ts";
import type { EventHandlers } from "./events.ts";

const SDK_NAME = "@larksuiteoapi/node-sdk";
const OPEN_TIMEOUT_MS = 15_000;
const PONG_TIMEOUT_SECONDS = 30;
/** Codes of the endpoint that are not about the credentials: busy, an internal error, too many connections. */
const PASSING_FAILURES = [1, 1000040343, 1000040350];

/** The part of the SDK that is used. Its own types are too large to check in every build. */
export interface Sdk {
  EventDispatcher: new (options: object) => { register(handlers: EventHandlers): object };
  WSClient: new (options: object) => { start(options: object): Promise<void>; close(options: object): void };
}

export async function loadSdk(): Promise<Sdk> {
  try {
    return await import(SDK_NAME);
  } catch (error) {
    throw new BelayError(
      "invalid_config",
      `Feishu's long connection needs a package that could not be loaded. Run "npm install ${SDK_NAME}", ` +
        "or set encryptKey and verificationToken to use a webhook.",
      { cause: error },
    );
  }
}

/** The SDK's log has the socket's secret address, so none of it is kept. */
const ignore = () => {};
const logger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore };

/** Asks for the address of a socket. The SDK would do it, but it hides why that failed. */
async function fetchEndpoint(settings: FeishuSettings, host: ChannelHost, signal: AbortSignal): Promise<object> {
  const { appId, appSecret, baseURL = FEISHU_URL } = settings;
  const response = await host.fetch(joinURL(baseURL, "/callback/ws/endpoint"), {
    method: "POST",
    headers: { "content-type": "application/json", locale: "zh" },
    body: JSON.stringify({ AppID: appId, AppSecret: appSecret }),
    signal,
  });
  if (!response.ok) throw new Error(`Feishu gave no long connection: status ${response.status}`);
  const endpoint = (await response.json()) as { code: number; msg?: string };
  if (endpoint.code === 0) return endpoint;
  const cause = `${endpoint.msg} (${endpoint.code})`;
  if (PASSING_FAILURES.includes(endpoint.code)) throw new Error(`Feishu gave no long connection: ${cause}`);
  throw refusedCredentials(cause);
}

/** Holds the long connection. The SDK acknowledges an event when its handler resolves, and reports a failure if not. */
export async function holdLongConnection(
  { sdk, settings, host, handlers }: { sdk: Sdk; settings: FeishuSettings; host: ChannelHost; handlers: EventHandlers },
  { signal, onOpen }: { signal: AbortSignal; onOpen(): void },
): Promise<void> {
  const { appId, appSecret, baseURL = FEISHU_URL } = settings;
  // With any other id, the SDK does nothing and says so only in its log.
  if (!/^cli_[0-9a-f]{16}$/i.test(appId)) {
    throw new ChannelError("unauthorized", "Feishu's appId must be cli_ and 16 hexadecimal digits.");
  }
  const endpoint = await fetchEndpoint(settings, host, signal);
  const agent = await proxyAgentFor(new URL(baseURL));

  let end: (error?: Error) => void = ignore;
  const ended = new Promise<Error | undefined>((resolve) => {
    end = resolve;
  });
  const openTimer = setTimeout(() => end(new Error("Feishu's long connection did not open.")), OPEN_TIMEOUT_MS);
  const client = new sdk.WSClient({
    appId,
    appSecret,
    domain: baseURL,
    httpInstance: { request: async () => endpoint },
    agent,
    logger,
    handshakeTimeoutMs: OPEN_TIMEOUT_MS,
    wsConfig: { pingTimeout: PONG_TIMEOUT_SECONDS },
    onReady() {
      clearTimeout(openTimer);
      onOpen();
    },
    // The SDK would wait up to two minutes. Belay connects again sooner, and only while it holds the lease.
    onReconnecting: () => end(),
    onError: end,
  });
  try {
    await client.start({ eventDispatcher: new sdk.EventDispatcher({ logger }).register(handlers) });
    const failure = await unlessAborted(signal, ended).catch(ignore);
    if (failure) throw failure;
  } finally {
    clearTimeout(openTimer);
    client.close({ force: true });
  }
}
