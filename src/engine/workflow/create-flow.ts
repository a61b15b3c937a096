import type { ToolContext } from "../../core/context.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { ToolCall } from "../../core/message.ts";
import { isStandardSchema, type Schema } from "../../core/schema.ts";
import { EFFECTS } from "../../core/tool.ts";
import type { Flow } from "../../core/workflow.ts";
import {
  type Check,
  callable,
  expecting,
  fields,
  filledText,
  id,
  listOf,
  oneOf,
  refuse,
  text,
  whole,
} from "../../lib/check.ts";
import { isBlank } from "../../lib/text.ts";
import type { OpenCall } from "../../session/control.ts";
import { validate } from "../schema/validate.ts";
import { requestInput } from "../tools/attempt.ts";
import { MAX_RESULT_CHARS } from "../tools/results.ts";
import { callTool } from "./call-tool.ts";
import { runChild } from "./run-child.ts";
import { runStepFunction } from "./run-function.ts";
import { createSignalWaits } from "./signal-waits.ts";
import { completedStep, failedStep, type StepScope, workflowName } from "./step.ts";
import { StepPromise } from "./step-promise.ts";
import type { StepScheduler } from "./step-scheduler.ts";

/** The latest time that a `Date` can hold. */
const LAST_TIME = 8.64e15;

const words = expecting("text that is not blank", (value) => typeof value === "string" && !isBlank(value));
const isDelay = (value: unknown) => typeof value === "number" && Math.abs(value) <= LAST_TIME;
const delay = expecting("a number of milliseconds", isDelay);
const time = expecting("a number of milliseconds or a valid Date", (value) =>
  isDelay(value instanceof Date ? value.getTime() : value),
);
const schema = expecting("a schema", (value) => isStandardSchema(value) || isRecord(value));
const object = expecting("an object", isRecord);

/** Each method's parameters in order, with their checks. */
const PARAMETERS = {
  step: {
    name: id,
    fn: callable,
    options: fields({ effect: oneOf(...EFFECTS), reconcile: callable, retries: whole(0) }),
  },
  call: { name: id, args: object, options: fields({ onArgsChanged: callable }) },
  sleep: { time },
  waitFor: { name: id, options: fields({ timeoutMs: delay }) },
  callbackPath: { name: id },
  ask: { question: words, options: fields({ options: listOf(text) }) },
  agent: { task: words, options: fields({ id: filledText, output: schema }) },
} satisfies Record<string, Record<string, Check>>;

function assertArguments(method: keyof typeof PARAMETERS, ...values: unknown[]): void {
  const problems = Object.entries(PARAMETERS[method]).flatMap(([name, check], index) => check(values[index], [name]));
  refuse("invalid_input", `flow.${method} cannot be used`, problems);
}

function storableArgs(name: string, args: object): ToolCall["args"] {
  const unstorable = (problem: string) => new BelayError("invalid_input", `The arguments of ${name} ${problem}.`);
  let json: string;
  try {
    json = JSON.stringify(args);
  } catch (error) {
    throw unstorable(`are stored, so they must be JSON: ${messageOf(error)}`);
  }
  if (json.length > MAX_RESULT_CHARS) throw unstorable(`are too large: the limit is ${MAX_RESULT_CHARS} characters`);
  const copy = JSON.parse(json);
  if (!isRecord(copy)) throw unstorable("must be a plain object");
  return copy;
}

async function askPerson(scope: StepScope, call: OpenCall) {
  if (!call.settledBy)
    return requestInput({ run: scope.run, call }, "question", { name: workflowName(scope), args: call.args });
  const { answer } = call.settledBy;
  if ("result" in answer) return completedStep(call.name, answer.result);
  return failedStep(
    `The user did not answer.${"reason" in answer && answer.reason ? ` Reason: ${answer.reason}` : ""}`,
  );
}

async function makeCallbackPath({ run, parent }: StepScope, name: string): Promise<string> {
  const { journal, services, userId = "", sessionId } = run;
  run.signal.throwIfAborted();
  const find = () => parent.workflow?.callbacks?.find((each) => each.name === name);
  if (!find()) {
    const secret = services.world.unique() + services.world.unique();
    journal.append({ type: "callback", callId: parent.id, name, secret });
  }
  const path = await services.callbackPath({ userId, sessionId, secret: find()!.secret });
  await journal.flush({ sync: true });
  return path;
}

async function validateAnswer(output: Schema, answer: unknown): Promise<unknown> {
  const checked = await validate(output, answer);
  if (checked.ok) return checked.value;
  throw new BelayError("output_invalid", `The child's answer does not fit the schema: ${checked.problems}.`);
}

/** Makes a method give a `StepPromise`, also when it throws. */
function givingStepPromise<Args extends unknown[]>(method: (...args: Args) => Promise<unknown>) {
  return (...args: Args) => {
    let result: Promise<unknown>;
    try {
      result = method(...args);
    } catch (error) {
      result = Promise.reject(error);
    }
    return (result instanceof StepPromise ? result : new StepPromise(result)).ignoreUnhandledRejection();
  };
}

/** The `flow` of one run of a workflow's code: the call's `ctx`, and the methods that make steps. */
export function createFlow(scope: StepScope, ctx: ToolContext, steps: StepScheduler): Flow {
  const timeAfter = (ms: number) => Math.min(LAST_TIME, Math.ceil(scope.run.journal.now() + ms));
  const signalWaits = new Map<string, ReturnType<typeof createSignalWaits>>();
  const methods: { [Name in keyof typeof PARAMETERS]: (...args: Parameters<Flow[Name]>) => Promise<unknown> } = {
    async step(name, run, options = {}) {
      assertArguments("step", name, run, options);
      const fn = { ...options, run };
      return steps.add({ kind: "step", name, execute: (scope, call) => runStepFunction(scope, call, fn) });
    },
    async call(name, args = {}, options = {}) {
      assertArguments("call", name, args, options);
      return steps.add({ kind: "call", name, args: storableArgs(name, args), execute: callTool, ...options });
    },
    async sleep(time) {
      assertArguments("sleep", time);
      return steps.add({
        kind: "sleep",
        name: "sleep",
        until: time instanceof Date ? time.getTime() : timeAfter(time),
      });
    },
    waitFor(name, options = {}) {
      assertArguments("waitFor", name, options);
      const { timeoutMs } = options;
      if (!signalWaits.has(name)) signalWaits.set(name, createSignalWaits(steps, name));
      return signalWaits.get(name)!(timeoutMs === undefined ? undefined : timeAfter(timeoutMs));
    },
    async callbackPath(name) {
      assertArguments("callbackPath", name);
      return steps.add({
        kind: "callback",
        name: `callback ${name}`,
        execute: async (scope) => completedStep(name, await makeCallbackPath(scope, name)),
      });
    },
    async ask(question, options = {}) {
      assertArguments("ask", question, options);
      const args = storableArgs("ask", { question, options: options.options });
      return steps.add({ kind: "question", name: "ask", args, execute: askPerson });
    },
    async agent(task, options) {
      assertArguments("agent", task, options ?? {});
      const { id, output } = options ?? {};
      return steps.add(
        { kind: "agent", name: id ?? "agent", execute: (scope, call) => runChild(scope, call, { task, id, output }) },
        output && ((answer) => validateAnswer(output, answer)),
      );
    },
  };

  const own: Record<string, unknown> = {
    signal: scope.run.signal,
    busy: steps.whileBusy,
    generate: (request: Parameters<Flow["generate"]>[0]) => steps.whileBusy(ctx.generate(request)),
  };
  for (const [name, method] of Object.entries(methods)) own[name] = givingStepPromise<never[]>(method);
  const descriptors = { ...Object.getOwnPropertyDescriptors(ctx), ...Object.getOwnPropertyDescriptors(own) };
  return Object.create(scope.run.ctx, descriptors);
}
