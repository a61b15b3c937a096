// The JSON Schema of belay.yaml, used by editors and to map BELAY_* variables to settings. It does not validate:
// the option checks do, and a test keeps the two in agreement.

import { agentOptions } from "./agent-schema.ts";
import { channelsSchema } from "./channels-schema.ts";
import {
  about,
  choice,
  either,
  flag,
  list,
  map,
  object,
  off,
  oneOrMany,
  type SchemaNode,
  text,
  whole,
} from "./schema-nodes.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

const origins = oneOrMany(text);

const server = object({
  host: about("Default: 127.0.0.1. Any other than loopback needs auth.", text),
  port: about("Default: 4100. 0 takes any free one.", whole(0)),
  maxBodyBytes: about("Default: 20 MB.", whole(1)),
  maxBodyValues: about("The most list items and object fields in a JSON body. Default: 100000.", whole(1)),
  cors: about("Origins whose pages may call the API.", either(off, origins, object({ origins }, "origins"))),
  limits: about(
    "Per user.",
    object({
      requestsPerMinute: whole(1),
      queuedTurns: whole(1),
      streams: whole(1),
      queuedBytes: whole(1),
      storedBytes: whole(1),
    }),
  ),
  callers: about(
    "What a caller without a trusted key may send. Default: each true.",
    object({ instructions: flag, tools: flag, definition: flag }),
  ),
  drainMs: about("How long running work may take after SIGTERM. Default: 25000.", whole(0)),
  heartbeatMs: whole(1),
  fileLinkMs: about("How long a link to a file works. Without it, the server gives no links.", whole(1)),
  publicUrl: about("Where clients reach the server, behind a proxy.", text),
  console: flag,
  metrics: either(flag, object({ token: text })),
  logText: about("Put what users and models say in the logs.", flag),
});

const auth = object({
  apiKeys: list(
    object(
      {
        key: about("Such as $secret:ANA_KEY.", text),
        user: text,
        trusted: about("For your own back end, which names the user in X-User-Id.", flag),
        roles: list(text),
        tenant: text,
      },
      "key",
    ),
  ),
  jwt: object(
    {
      jwksUrl: text,
      issuer: oneOrMany(text),
      audience: oneOrMany(text),
      userClaim: text,
      rolesClaim: text,
      tenantClaim: text,
    },
    "jwksUrl",
  ),
  authenticate: about("A module whose default export is (request) => ({ userId, roles, tenant }) or undefined.", text),
});

export const configSchema: SchemaNode = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "belay.yaml",
  ...object({
    $schema: text,
    server,
    auth: about("Who may call the service. Without it the server listens on loopback alone.", auth),
    channels: channelsSchema,
    log: object({ level: choice(...LOG_LEVELS) }),
    agents: about(
      "Each agent's options, under its name. One set at the top is every agent's.",
      map(object(agentOptions)),
    ),
    ...agentOptions,
  }),
};
