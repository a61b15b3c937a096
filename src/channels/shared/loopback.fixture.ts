// What the stand-ins of platforms that use both HTTP and a WebSocket have in common.
import { EventEmitter, once } from "node:events";
import { type WebSocket, WebSocketServer } from "ws";
import type { StandIn } from "../stand-in.fixture.ts";
import { serve } from "./webhook-stand-in.fixture.ts";

export interface Loopback {
  url: string;
  connections: NonNullable<StandIn["connections"]>;
  /** Makes a socket one that events are delivered on. */
  accept(socket: WebSocket): void;
  /** Waits for an accepted socket, and gives the newest. Gives `undefined` once the server has closed. */
  socket(): Promise<WebSocket | undefined>;
  close(): Promise<void>;
}

export async function startLoopback(
  onRequest: (request: Request) => Promise<Response> | Response,
  onSocket: (socket: WebSocket, query: URLSearchParams) => void,
): Promise<Loopback> {
  const { server, url, close } = await serve(async (request) => onRequest(request));
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket, request) => {
    socket.on("error", () => socket.terminate());
    onSocket(socket, new URL(request.url!, url).searchParams);
  });

  const accepted = new WeakSet<WebSocket>();
  const changes = new EventEmitter().setMaxListeners(0);
  const open = () => [...sockets.clients].filter((each) => accepted.has(each) && each.readyState === each.OPEN);
  function drop() {
    for (const socket of sockets.clients) socket.terminate();
  }

  return {
    url,
    connections: { count: () => open().length, drop },
    accept(socket) {
      accepted.add(socket);
      changes.emit("change");
    },
    async socket() {
      while (server.listening && !open().length) await once(changes, "change");
      return open().at(-1);
    },
    async close() {
      drop();
      await close();
      changes.emit("change");
    },
  };
}

/** Waits for the first frame of which `read` gives a verdict. A lost connection is `false`. */
export function verdictOf(socket: WebSocket, read: (frame: Buffer) => boolean | undefined): Promise<boolean> {
  return new Promise((resolve) => {
    function settle(verdict: boolean) {
      socket.off("message", onMessage).off("close", onClose);
      resolve(verdict);
    }
    function onMessage(frame: Buffer) {
      const verdict = read(frame);
      if (verdict !== undefined) settle(verdict);
    }
    const onClose = () => settle(false);
    socket.setMaxListeners(0).on("message", onMessage).on("close", onClose);
  });
}

/** Runs `show` between the two calls of `onSend`. Returns the trouble that the test asked for, if any. */
export async function trySend(
  standIn: Pick<StandIn, "onSend">,
  show: () => void,
): Promise<"fail" | "limit" | undefined> {
  const trouble = await standIn.onSend?.("before");
  if (trouble) return trouble;
  show();
  await standIn.onSend?.("after");
  return undefined;
}
