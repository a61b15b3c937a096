import { BelayError, type ErrorInfo } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import type { Logger } from "../core/logger.ts";
import { STATUS, STORE_MESSAGES } from "../http/statuses.ts";
import { pathText } from "../lib/check.ts";

export type ProtocolName = "chat" | "ag-ui" | "a2a" | "mcp";

/** Why a request is not served. An error thrown with these fields is answered as it says. */
export interface Refusal {
  status: number;
  code: string;
  message: string;
  /** Such as `Retry-After` or `WWW-Authenticate`. */
  headers?: Record<string, string>;
  /** The field at fault. */
  param?: string;
}

export function refused(refusal: Refusal): Error & Refusal {
  return Object.assign(new Error(refusal.message), refusal);
}

export function refusalOfInfo({ code, message }: ErrorInfo): Refusal {
  return { status: STATUS[code] ?? 500, code, message: STORE_MESSAGES[code] ?? message };
}

function isRefusal(error: unknown): error is Refusal {
  if (!isRecord(error) || typeof error.code !== "string" || typeof error.message !== "string") return false;
  return typeof error.status === "number" && error.status >= 400 && error.status <= 599;
}

/** The text of an unforeseen error may hold anything, so the log gets it and the client does not. */
export function refusalOf(error: unknown, logger?: Logger): Refusal {
  if (isRefusal(error)) {
    return {
      status: error.status,
      code: error.code,
      message: error.message,
      headers: error.headers,
      param: error.param,
    };
  }
  if (error instanceof BelayError) {
    if (STORE_MESSAGES[error.code]) logger?.error({ err: error }, "A request failed");
    const path = error.problems?.[0]?.path;
    return { ...refusalOfInfo(error), param: path && pathText(path) };
  }
  logger?.error({ err: error }, "A request failed");
  return { status: 500, code: "internal", message: "The request failed. The server's log says why." };
}

function openAiType(status: number): string {
  if (status === 401) return "authentication_error";
  if (status === 403) return "permission_error";
  if (status === 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}

export function openAiError({ status, code, message, param }: Refusal): { error: object } {
  return { error: { message, type: openAiType(status), param: param || null, code } };
}

const RPC_CODES: Record<string, number> = { invalid_json: -32700, invalid_input: -32602, method_not_found: -32601 };

export function rpcError({ status, code, message }: Refusal): { code: number; message: string } {
  return { code: RPC_CODES[code] ?? (status < 500 ? -32600 : -32603), message };
}

export const rpcId = (id: unknown): string | number | null =>
  typeof id === "string" || typeof id === "number" ? id : null;

/** A refusal in the error shape that the protocol's own clients read. */
export function refusalResponse(protocol: ProtocolName, refusal: Refusal, requestId?: unknown): Response {
  const init = { status: refusal.status, headers: refusal.headers };
  switch (protocol) {
    case "chat":
      return Response.json(openAiError(refusal), init);
    case "ag-ui":
      return Response.json({ error: { code: refusal.code, message: refusal.message } }, init);
    case "a2a":
    case "mcp":
      return Response.json({ jsonrpc: "2.0", id: rpcId(requestId), error: rpcError(refusal) }, init);
  }
}
