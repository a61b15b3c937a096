import type { HttpError } from "./errors.ts";

export type ProtocolName = "chat" | "ag-ui" | "ui" | "a2a" | "mcp";

function openAiType(status: number): string {
  if (status === 401) return "authentication_error";
  if (status === 403) return "permission_error";
  if (status === 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}

export function openAiError({ status, code, message, param }: HttpError): { error: object } {
  return { error: { message, type: openAiType(status), param: param || null, code } };
}

const RPC_CODES: Record<string, number> = { invalid_json: -32700, invalid_input: -32602, method_not_found: -32601 };

export function rpcError({ status, code, message }: HttpError): { code: number; message: string } {
  return { code: RPC_CODES[code] ?? (status < 500 ? -32600 : -32603), message };
}

export const rpcId = (id: unknown): string | number | null =>
  typeof id === "string" || typeof id === "number" ? id : null;

/** The error in the form that the protocol's clients read. With no protocol, it is the session API's form. */
export function errorResponse(error: HttpError, protocol?: ProtocolName, requestId?: unknown): Response {
  const init = { status: error.status, headers: error.headers };
  switch (protocol) {
    case "chat":
      return Response.json(openAiError(error), init);
    case "a2a":
    case "mcp":
      return Response.json({ jsonrpc: "2.0", id: rpcId(requestId), error: rpcError(error) }, init);
    default:
      return Response.json({ error }, init);
  }
}
