import type { z } from "zod";
import type { BelayAgent, SessionIds } from "../../core/agent.ts";
import type { Auth } from "../../core/auth.ts";
import type { ByteLimit } from "../byte-limit.ts";
import type { OpenRequest } from "../request-tracker.ts";
import type { Settings } from "../settings.ts";
import type { TurnLimit } from "../turn-limit.ts";

/** A request that has passed authentication, limits and validation. */
export interface RouteContext<Query = unknown, Body = unknown> {
  request: Request;
  openRequest: OpenRequest;
  agent: BelayAgent;
  /** The caller, and the session if the path names one. */
  ids: SessionIds;
  auth: Auth;
  /** The caller has a trusted key, or the server has no `auth`. */
  trusted: boolean;
  params: Record<string, string>;
  query: Query;
  body: Body;
  settings: Settings;
  turnLimit: TurnLimit;
  byteLimit: ByteLimit;
  /** Counts this request among the user's open streams, or throws. */
  countAsStream(): void;
}

/** A schema for JSON, or a media type. */
export type Payload = z.ZodType | string;

/** One operation under `/v1/agents/{agent}`: its handler and its OpenAPI description. */
export interface Route<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodObject = z.ZodObject> {
  name: string;
  summary: string;
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** `{path}` takes the rest of the URL, slashes included. */
  path: string;
  /** Any caller but a trusted one gets 403. */
  trustedOnly?: true;
  /** A caller without this role gets 403. */
  role?: string;
  query?: Query;
  headers?: Record<string, string>;
  /** A JSON body, or `"bytes"` for one that the handler reads. */
  body?: Body | "bytes";
  /** The response bodies by status. A handler's plain value is sent as JSON, with the lowest of these statuses. */
  responses: Record<number, Payload | Payload[]>;
  handle(call: RouteContext<z.output<Query>, z.output<Body>>): Promise<object>;
}

export function route<Query extends z.ZodObject, Body extends z.ZodObject>(definition: Route<Query, Body>): Route {
  return definition as Route;
}

export const OK = { ok: true } as const;
