import {
  type Check,
  check,
  fillVariables,
  isHttpUrl,
  isRecord,
  type OAuthSettings,
  type RemoteHeaders,
  usesCredential,
} from "../../kit.ts";

export interface OpenApiServerSettings {
  /** An OpenAPI 3.0 or 3.1 document: a path or URL of JSON or YAML, or the document itself. */
  spec: string | URL | object;
  /** By default the document's first server. */
  baseURL?: string;
  /** Sent with every call. Their texts may hold `${VAR}` and `${credential:name}`. */
  headers?: RemoteHeaders;
  /** Signs each user in. */
  oauth?: boolean | OAuthSettings;
  /** The ids of the operations to keep. By default all are kept. */
  include?: string[];
}

export interface OpenApiSettings {
  servers?: Record<string, OpenApiServerSettings>;
}

const SERVER_FIELDS = {
  spec: check.custom(
    "the path or URL of an OpenAPI document, or the document itself",
    (value) => isRecord(value) || (typeof value === "string" && value.trim() !== "" && !usesCredential(value)),
  ),
  baseURL: check.custom("an http(s) address with no placeholder", (value) => isHttpUrl(value) && !value.includes("${")),
  headers: check.headers,
  oauth: check.oauth,
  include: check.array(check.nonEmptyString),
};

export const openApiSettings: Check = check.object({
  servers: check.record(check.object(SERVER_FIELDS, { required: ["spec"] })),
});

export const withVariables = (headers: Record<string, unknown>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, fillVariables(String(value))]));
