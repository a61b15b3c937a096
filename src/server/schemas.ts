import { z } from "zod";
import { id as checkId } from "../lib/check.ts";

// The shapes of the session API. Requests are checked against them, and the OpenAPI document is made from them.

/** The document lists a named shape once, and refers to it. */
const name = <S extends z.ZodType>(id: string, schema: S): S => schema.meta({ id: `Belay${id}` });

export const id = z
  .string()
  .refine((value) => !checkId(value, []).length, "must be text of 1 to 256 characters")
  .meta({ minLength: 1, maxLength: 256 });

/** A number or a flag in a query string. */
export const count = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  z.preprocess(
    (value) => (/^\d+$/.test(String(value)) ? Number(value) : value),
    z.int(`must be a whole number from ${min} to ${max}`).min(min).max(max),
  );
export const toggle = z.stringbool({ error: "must be true or false" });

const object = z.record(z.string(), z.unknown());
export const jsonSchema = object.refine((value) => !("~standard" in value), "must be a plain JSON Schema");

const attachment = z
  .object({ id: z.string(), name: z.string(), path: z.string().optional() })
  .describe("The file that the text was read from. Keep it when you send a stored message again.");
const part = name(
  "Part",
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string(), attachment: attachment.optional() }),
    z.object({ type: z.literal("image"), url: z.string().describe("An http(s) URL or a base64 data URL.") }),
  ]),
);
const content = z.union([z.string(), z.array(part)], "must be text or a list of parts");
const filePart = name(
  "FilePart",
  z.object({
    type: z.literal("file"),
    name: z.string().optional(),
    url: z.string().describe("A data URL, or a path in the caller's room. An http(s) URL is never fetched."),
  }),
);
const partsWithFiles = z.array(z.discriminatedUnion("type", [part, filePart]));
const senderName = z.string().optional();

const assistantMessage = z.object({
  role: z.literal("assistant"),
  content: content.nullish(),
  name: senderName,
  thinking: z.string().optional(),
  toolCalls: z.array(z.object({ id: z.string(), name: z.string(), args: object })).optional(),
});
const toolMessage = z.object({
  role: z.literal("tool"),
  content,
  toolCallId: z.string(),
  name: senderName,
  isError: z.boolean().optional(),
});

const message = name(
  "Message",
  z.discriminatedUnion("role", [
    z.object({ role: z.enum(["user", "system"]), content, name: senderName }),
    assistantMessage,
    toolMessage,
  ]),
);

// One member for each role, so that an error can name the field that is wrong.
const contentWithFiles = z.union([z.string(), partsWithFiles], "must be text or a list of parts");
const inputMessage = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), content: contentWithFiles, name: senderName }),
  z.object({ role: z.literal("system"), content, name: senderName }),
  assistantMessage,
  toolMessage,
]);

export const input = name(
  "Input",
  z.union([z.string(), partsWithFiles, z.array(inputMessage)], "must be text, a list of parts or a list of messages"),
);

export const answer = name(
  "Answer",
  z.union(
    [
      z.strictObject({
        decision: z.literal("approve"),
        remember: z.union([z.boolean(), z.string()]).optional(),
        args: object.optional().describe("Run in place of the request's."),
      }),
      z.strictObject({ decision: z.literal("deny"), reason: z.string().optional() }),
      z.strictObject({ result: z.unknown().nonoptional() }),
    ],
    'must be { decision: "approve" }, { decision: "deny" } or { result }',
  ),
);

export const usage = name(
  "Usage",
  z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    cachedTokens: z.number(),
    reasoningTokens: z.number(),
    cacheWriteTokens: z.number().optional(),
    costUsd: z.number().optional(),
  }),
);

const inputRequest = name(
  "InputRequest",
  z.object({
    id: z.string(),
    kind: z.enum(["approval", "external", "question", "uncertain", "authorization"]),
    tool: z.string(),
    args: object,
    by: z.array(z.string()).optional().describe("Only another person, with one of these roles, may approve."),
    expiresAt: z.number().optional().describe("When it is denied, in milliseconds since 1970."),
    from: z.object({ label: z.string(), task: z.string() }).optional().describe("The child that asks."),
  }),
);

const state = z.enum(["idle", "running", "suspended"]);
const turnIds = { sessionId: z.string(), turnId: z.string() };

export const reply = name(
  "Reply",
  z.object({
    status: z.enum(["completed", "suspended", "interrupted"]),
    stopReason: z.enum(["stop", "length", "refusal", "max_iters", "budget", "stuck"]).optional(),
    text: z.string(),
    output: z.unknown().optional(),
    usage,
    pending: z.array(inputRequest),
    files: z.array(z.object({ name: z.string(), path: z.string(), mediaType: z.string(), size: z.int() })).optional(),
    sources: z.array(z.object({ path: z.string(), page: z.number().optional() })).optional(),
    ...turnIds,
  }),
);

export const unfinishedTurn = z.object({ status: z.literal("running"), ...turnIds });
export const turn = z.object({ turnId: z.string() });
export const time = z
  .union([z.string(), z.number()], "must be ISO text or milliseconds since 1970")
  .describe("When the turn starts: ISO text with a zone, or milliseconds since 1970. It needs a trusted key.");
export const scheduled = z.object({
  scheduled: z.array(
    z.object({
      turnId: z.string(),
      at: z.number(),
      input,
      run: z.object({ name: z.string(), args: object }).optional(),
      repeat: z.object({ cron: z.string(), timeZone: z.string().optional() }).optional(),
    }),
  ),
});
export const done = z.object({ ok: z.literal(true) });
export const failure = name("Error", z.object({ error: z.object({ code: z.string(), message: z.string() }) }));

const handedOff = z.literal(true).optional().describe("A person has the conversation.");

export const feedback = z.strictObject({ score: z.literal([1, -1]), comment: z.string().optional() });

const origin = z
  .object({ kind: z.enum(["background", "mail"]), from: z.string().optional() })
  .describe("Set if no caller sent the input.");

const turnInfo = z.object({
  turnId: z.string(),
  at: z.number(),
  status: z.enum(["running", "completed", "suspended", "interrupted", "failed"]),
  from: z.int().describe("The index of its first message in `messages`."),
  messageId: z.string().optional(),
  origin: origin.optional(),
  feedback: feedback.optional(),
});

const queuedInput = z.object({
  id: z.string(),
  input: z.array(message),
  turnId: z.string().optional().describe("Absent for steering."),
  messageId: z.string().optional(),
  origin: origin.optional(),
});

export const snapshot = name(
  "Snapshot",
  z.object({
    state,
    messages: z.array(message),
    turns: z.array(turnInfo),
    queued: z.array(queuedInput),
    values: object,
    pending: z.array(inputRequest),
    seq: z.int(),
    handedOff,
  }),
);

const openStep = z.looseObject({ id: z.string(), name: z.string(), kind: z.string(), until: z.number().optional() });
export const status = z.object({
  state,
  queued: z.int(),
  usage,
  seq: z.int(),
  turnId: z.string().optional(),
  handedOff,
  steps: z.array(openStep).optional(),
});

export const sessionInfo = z.object({
  sessionId: z.string(),
  title: z.string(),
  state,
  pending: z.int(),
  failed: z.literal(true).optional().describe("The last turn failed."),
  handedOff,
  createdAt: z.number(),
  updatedAt: z.number(),
});

export const sessionPage = z.object({
  sessions: z.array(
    sessionInfo.extend({
      matches: z
        .array(z.object({ sessionId: z.string(), seq: z.int(), at: z.number(), role: z.string(), text: z.string() }))
        .optional(),
    }),
  ),
  next: z.string().optional(),
});

export const pending = z.object({
  pending: z.array(z.object({ ...inputRequest.shape, sessionId: z.string(), title: z.string() })),
});

export const requestId = z.string().min(1).max(1024);

export const approvals = z.object({
  approvals: z.array(z.object({ userId: z.string().optional(), sessionId: z.string(), request: inputRequest })),
});

export const bill = z.object({
  total: z.number(),
  items: z.array(z.object({ source: z.string(), tokens: z.number() })),
  model: z.string(),
  contextWindow: z.number(),
});

export const pastRequest = z.object({
  model: z.string(),
  system: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), parameters: object })),
  messages: z.array(message),
  toolChoice: z.literal("none").optional(),
  rewritten: z.boolean(),
});

export const serverInfo = z.object({
  agents: z.array(
    z.object({
      name: z.string(),
      model: z.string().optional(),
      sessions: z.boolean(),
      workspace: z.boolean(),
      roomPerSession: z.literal(true).optional(),
      planMode: z.boolean(),
      checkpoints: z.literal(true).optional(),
      credentials: z.literal(true).optional(),
    }),
  ),
  user: z.string().nullable(),
  roles: z.array(z.string()).optional(),
  tenant: z.string().optional(),
  auth: z.boolean(),
});

export const listing = z.object({
  files: z.array(
    z.object({ path: z.string(), kind: z.enum(["file", "directory"]), size: z.int(), modifiedAt: z.number() }),
  ),
});
