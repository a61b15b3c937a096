import {
  isJSONRPCRequest,
  type RequestId,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { type ResponseListener, serverFetch } from "./http.ts";
import type { Endpoint } from "./server-config.ts";

export type ServerTransport = Transport & { exitReport?(): string; terminateSession?(): Promise<void> };

/** The `data` of the error that stands for an answer which never came. */
export const NO_ANSWER = "belay:no-answer";

export interface TransportListener extends Omit<ResponseListener, "onStreamEnded"> {
  /** The request that was made with `relatedRequestId: tag` has been given the id `id`. */
  onRequest(tag: RequestId, id: RequestId): void;
}

export async function createTransport(
  endpoint: Endpoint,
  folder: string | undefined,
  listener: TransportListener,
): Promise<ServerTransport> {
  if (endpoint.kind === "stdio") return (await import("./stdio.ts")).stdioTransport(endpoint, folder);
  const fetch = serverFetch({
    ...listener,
    onStreamEnded() {
      // An SSE session cannot outlive its stream.
      if (endpoint.kind === "sse") void transport.close();
    },
  });
  const RemoteTransport = endpoint.kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport: ServerTransport = new RemoteTransport(endpoint.url, {
    fetch,
    requestInit: { headers: endpoint.headers },
  });

  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (!isJSONRPCRequest(message)) return send(message, options);
    const { id } = message;
    if (options?.relatedRequestId !== undefined) listener.onRequest(options.relatedRequestId, id);
    // The SDK would wait for the answer until the call times out. It ignores this error if the answer has come.
    const error = { code: -32000, message: "its reply ended with no answer", data: NO_ANSWER };
    const fail = () => transport.onmessage?.({ jsonrpc: "2.0", id, error });
    return send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? fail });
  };
  return transport;
}
