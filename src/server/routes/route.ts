import type { z } from "zod";
import type { BelayAgent, SessionIds } from "../../core/agent.ts";
import type { Backlog } from "../backlog.ts";
import type { Settings } from "../settings.ts";
import type { Visit } from "../traffic.ts";

/** A request that has passed identity, limits and validation. */
export interface Call<Query = unknown, Body = unknown> {
  request: Request;
  visit: Visit;
  agent: BelayAgent;
  /** The caller, and the session if the path names one. */
  ids: SessionIds;
  params: Record<string, string>;
  query: Query;
  body: Body;
  settings: Settings;
  backlog: Backlog;
  /** Counts this request among the user's open streams, or throws. */
  staysOpen(): void;
}

/** A schema for JSON, or a media type. */
export type Payload = z.ZodType | string;

/** One operation under `/v1/agents/{agent}`: what serves it and what documents it. */
export interface Route<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodObject = z.ZodObject> {
  name: string;
  summary: string;
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** `{path}` takes the rest of the URL, slashes included. */
  path: string;
  query?: Query;
  headers?: Record<string, string>;
  /** A JSON body, or `"bytes"` for one that the handler reads. */
  body?: Body | "bytes";
  /** By status. A handler's plain value is sent as JSON with the lowest. */
  responses: Record<number, Payload | Payload[]>;
  handle(call: Call<z.output<Query>, z.output<Body>>): Promise<object>;
}

export function route<Query extends z.ZodObject, Body extends z.ZodObject>(definition: Route<Query, Body>): Route {
  return definition as Route;
}

export const OK = { ok: true } as const;
