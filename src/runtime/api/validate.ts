import type { CallOptions, SessionIds, SubmitOptions } from "../../core/agent.ts";
import type { Auth } from "../../core/auth.ts";
import type { TurnChannel } from "../../core/channel-port.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord, type Json, type JsonSchema, toJson } from "../../core/json.ts";
import type { Input } from "../../core/message.ts";
import type { ToolSpec } from "../../core/model.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { Schema } from "../../core/schema.ts";
import { jsonSchemaOf } from "../../engine/schema/validate.ts";
import {
  anything,
  type Check,
  expecting,
  fields,
  flag,
  id,
  listOf,
  mapOf,
  oneOf,
  refuse,
  text,
} from "../../lib/check.ts";
import { authFields } from "../../lib/check-auth.ts";
import type { Target, TurnIdentity, TurnSettings } from "../../session/facts.ts";
import { instructionsIn } from "../../session/input.ts";
import { checkRule, checkSchema, checkToolName } from "./options.ts";

// What callers pass with a turn, checked before anything is stored.

const externalTool = fields(
  { name: checkToolName, description: text, input: checkSchema, parameters: checkSchema },
  { required: ["name"], open: true },
);
const turnFields = { output: checkSchema, extra: anything, instructions: text, tools: listOf(externalTool) };
const auth = fields(authFields);
const idFields = { userId: id, sessionId: id, untrusted: flag, auth, definitionLocked: flag };

const approve = fields({
  decision: anything,
  args: expecting("an object", isRecord),
  remember: (value, path) => (typeof value === "string" ? checkRule : flag)(value, path),
});
const deny = fields({ decision: oneOf("approve", "deny"), reason: text }, { required: ["decision"] });
const checkAnswer: Check = (value, path) => {
  if (isRecord(value) && "result" in value) return fields({ result: anything })(value, path);
  return (isRecord(value) && value.decision === "approve" ? approve : deny)(value, path);
};

export const checkSignal = expecting("an AbortSignal", (value) => value instanceof AbortSignal);
export const checkIds = fields(idFields, { open: true });
export const checkSubmit = fields({ ...turnFields, requestId: id, messageId: id, at: anything, auth });
export const checkRun = fields({ auth, extra: anything, requestId: id, at: anything });
export const checkCall = fields({
  ...idFields,
  ...turnFields,
  signal: checkSignal,
  locals: anything,
  answers: mapOf(checkAnswer),
});

/** Throws `invalid_input` with every problem that `check` finds. `name` is what the message calls the value. */
export function assertValid(check: Check, value: unknown, name = "options"): void {
  refuse("invalid_input", "The request cannot be used", check(value, [name]));
}

function toStorableJson(what: string, value: unknown): Json {
  try {
    return toJson(value);
  } catch (cause) {
    throw new BelayError("invalid_input", `${what} is stored, so it must be JSON: ${messageOf(cause)}`, { cause });
  }
}

/** Checks the call of `session.run`, and gives the form that is stored. */
export function acceptCall(name: string, args: unknown): Target {
  assertValid(checkToolName, name, "name");
  const stored = toStorableJson("args", args);
  assertValid(expecting("an object", isRecord), stored, "args");
  return { name, args: stored as Target["args"] };
}

/** Checks that the answer fits the kind of request, and gives the form that is stored. */
export function acceptAnswer({ kind, by }: InputRequest, answer: Answer): Answer {
  assertValid(checkAnswer, answer, "answer");
  const isResult = "result" in answer;
  if (kind === "authorization" && (isResult || answer.decision !== "deny")) {
    throw new BelayError(
      "invalid_input",
      'A sign-in is answered by opening the request\'s args.url, or with { decision: "deny" }.',
    );
  }
  if (kind === "approval" && isResult) {
    throw new BelayError(
      "invalid_input",
      'An approval is answered with { decision: "approve" } or { decision: "deny" }.',
    );
  }
  if ((kind === "external" || kind === "question") && !isResult && answer.decision === "approve") {
    throw new BelayError(
      "invalid_input",
      `A request of kind ${kind} is answered with { result } or { decision: "deny" }.`,
    );
  }
  if (isResult) return { result: toStorableJson("A result", answer.result ?? "") };
  if (answer.decision === "deny") return answer;
  if (answer.args && kind !== "approval") {
    throw new BelayError("invalid_input", "Only an approval takes args. A call that is run again keeps its own.");
  }
  // Another person's answer adds no rule to the user's session. Nor may `true` allow arguments that were replaced.
  const forgets = by !== undefined || (answer.args !== undefined && answer.remember === true);
  return toStorableJson("args", { ...answer, remember: forgets ? undefined : answer.remember }) as Answer;
}

async function toJsonSchema(option: "output" | "tools", what: string, schema: Schema): Promise<JsonSchema> {
  try {
    return await jsonSchemaOf(schema);
  } catch (cause) {
    const message = messageOf(cause);
    throw new BelayError("invalid_input", `${what}: ${message}`, { cause, problems: [{ path: [option], message }] });
  }
}

/** The stored form of whom a caller's turns act for. */
export function identityOf({ auth, definitionLocked }: SessionIds): TurnIdentity {
  return {
    ...(auth && { auth: toStorableJson("auth", { ...auth, roles: auth.roles ?? [] }) as unknown as Auth }),
    ...(definitionLocked && { definitionLocked }),
  };
}

/** Holds the options of a channel's own submissions. It is not an option, so that no caller can name a chat. */
export const channelOfSubmission = new WeakMap<object, TurnChannel>();

/** The part of a call's options that is stored with its turn. */
export async function settingsOf(
  input: Input,
  options: SubmitOptions | CallOptions,
  variant: TurnSettings["variant"],
): Promise<TurnSettings> {
  const settings: TurnSettings = identityOf(options);
  const instructions = [options.instructions ?? "", ...instructionsIn(input)].filter(Boolean).join("\n\n");
  if (instructions) settings.instructions = instructions;
  if ("messageId" in options && options.messageId) settings.messageId = options.messageId;
  if (channelOfSubmission.has(options)) settings.channel = channelOfSubmission.get(options);
  if (variant) settings.variant = variant;
  if (options.extra !== undefined) settings.extra = toStorableJson("extra", options.extra);
  if (options.output) settings.output = await toJsonSchema("output", "output", options.output);
  if (options.tools?.length) {
    const tools: ToolSpec[] = [];
    for (const tool of options.tools) {
      const { name, description = "" } = tool;
      // `parameters` is what OpenAI's clients call it.
      const schema = tool.input ?? (tool as { parameters?: Schema }).parameters ?? {};
      tools.push({
        name,
        description,
        parameters: { type: "object", ...(await toJsonSchema("tools", `Tool ${name}`, schema)) },
      });
    }
    settings.tools = tools;
  }
  return settings;
}
