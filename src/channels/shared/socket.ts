import WebSocket from "ws";
import { type Awaitable, errorMessage, type Logger, proxyAgentFor } from "../../kit.ts";

const HANDSHAKE_TIMEOUT_MS = 15_000;
const PING_INTERVAL_MS = 30_000;

export interface Socket {
  /** Sends JSON. It does nothing once the socket has closed. */
  send(frame: unknown): void;
  /** Ends `holdSocket`, which rejects with `error` if there is one. */
  close(error?: unknown): void;
}

export interface SocketOptions {
  signal: AbortSignal;
  logger: Logger;
  onOpen(socket: Socket): void;
  /** Called in the order of arrival, and not awaited. A failure is logged, and the socket stays open. */
  onText(text: string, socket: Socket): Awaitable<void>;
  /** For a platform with a ping frame of its own. */
  ping?(socket: Socket): void;
}

/** Holds one WebSocket until it closes, goes silent, or `signal` is aborted. */
export async function holdSocket(address: string | URL, options: SocketOptions): Promise<void> {
  const { signal, logger } = options;
  const url = new URL(address);
  url.protocol = url.protocol.replace("ws", "http");
  const agent = await proxyAgentFor(url);
  if (signal.aborted) return;

  const webSocket = new WebSocket(url, { agent, handshakeTimeout: HANDSHAKE_TIMEOUT_MS });
  let failure: unknown;
  const socket: Socket = {
    send(frame) {
      if (webSocket.readyState === WebSocket.OPEN) webSocket.send(JSON.stringify(frame));
    },
    close(error) {
      failure ??= error;
      webSocket.terminate();
    },
  };

  let wasHeard = true;
  const heartbeat = setInterval(() => {
    if (!wasHeard) return socket.close(new Error("The platform stopped answering on the socket."));
    wasHeard = false;
    if (options.ping) options.ping(socket);
    else webSocket.ping();
  }, PING_INTERVAL_MS);

  webSocket.on("open", () => options.onOpen(socket));
  webSocket.on("pong", () => {
    wasHeard = true;
  });
  webSocket.on("message", async (data) => {
    wasHeard = true;
    try {
      await options.onText(data.toString(), socket);
    } catch (error) {
      // The message of a SyntaxError quotes the frame, which may hold a token or a person's words.
      const cause = error instanceof SyntaxError ? "It is not JSON." : errorMessage(error);
      logger.warn({ error: cause }, "A frame from the platform could not be handled");
    }
  });
  webSocket.on("error", socket.close);

  const stop = () => socket.close();
  signal.addEventListener("abort", stop);
  await new Promise((resolve) => webSocket.once("close", resolve));
  signal.removeEventListener("abort", stop);
  clearInterval(heartbeat);
  if (failure && !signal.aborted) throw failure;
}
