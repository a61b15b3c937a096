import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import type { BelayAgent } from "../core/agent.ts";
import type { Caller } from "../core/context.ts";
import { BelayError, hasCode, messageOf } from "../core/errors.ts";
import type { Reply } from "../core/event.ts";
import { type Model, ModelError } from "../core/model.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import type { Tool } from "../core/tool.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { DEFINITION } from "../core/workspace.ts";
import { isDefinition } from "../environments/paths.ts";
import { type Capabilities, checkHarnessOptions, type HarnessOptions, pluginsOf } from "../harness.ts";
import { linkedController, unlessAborted } from "../lib/abort.ts";
import { acceptOptions, parts } from "../react.ts";
import { mergeOptions } from "../runtime/api/options.ts";
import { bootAgent } from "../runtime/boot.ts";
import { type Case, type CaseTurn, type StubTool, toArray } from "./cases.ts";
import { checkExpectation, type Observed } from "./expectations.ts";

/** One run of one case. */
export interface Trial {
  /** `error`: the provider failed, which says nothing about the agent. */
  verdict: "pass" | "fail" | "error";
  reasons: string[];
  usage: Usage;
  ms: number;
}

const stubToTool = ({ name, description, input = { type: "object" }, deferred, result = "Done." }: StubTool): Tool => ({
  name,
  description,
  input,
  deferred,
  effect: "read",
  run: () => result,
});

const callerOf = ({ user, session = "main" }: CaseTurn): Caller => ({ userId: user, sessionId: session });

function trialOptions(base: HarnessOptions, { agent, tools }: Case, without: keyof Capabilities | undefined) {
  const real = (base.tools ?? []).filter(({ name }) => !tools.some((stub) => stub.name === name));
  return {
    ...(mergeOptions(base, agent) as HarnessOptions),
    ...(without && { [without]: false }),
    tools: [...real, ...tools.map(stubToTool)],
    store: "memory",
    filesystem: "local",
    project: undefined,
    schedules: undefined,
    retention: undefined,
    quota: undefined,
    notify: undefined,
    worker: true,
  } satisfies HarnessOptions;
}

/**
 * Copies the files that define the agent into `workspace`, and writes the case's over them. Rooms and memory are not
 * copied.
 */
async function writeDefinition(workspace: string, from: string | undefined, files: Case["files"]): Promise<void> {
  for (const name of from === undefined ? [] : DEFINITION) {
    const source = join(from!, name);
    if (existsSync(source)) await cp(source, join(workspace, name), { recursive: true, dereference: true });
  }
  for (const [path, content] of Object.entries(files)) {
    if (!isDefinition(posix.normalize(path))) continue;
    await mkdir(dirname(join(workspace, path)), { recursive: true });
    await writeFile(join(workspace, path), content);
  }
}

/** A request that is too long, or a reply that is malformed or repeats itself, is the agent's own failure. */
const isProvidersFault = (error: ModelError) => error.kind !== "overflow" && !error.correction;

/**
 * Wraps a model to record in `outages` each request whose last attempt failed. The caller would not see a failure in a
 * child, a summary or a memory job.
 */
function recordOutages(model: Model, outages: Map<unknown, string>): Model {
  // The fields are named, because a spread would miss the getters of a class.
  const { id, contextWindow, compactAtTokens, maxOutputTokens, price, reportsCost, mayRepeat } = model;
  return {
    ...{ id, contextWindow, compactAtTokens, maxOutputTokens, price, reportsCost, mayRepeat },
    async generate(request, call) {
      outages.delete(request);
      try {
        return await unlessAborted(call.signal, model.generate(request, call));
      } catch (error) {
        const isOutage = error instanceof ModelError ? isProvidersFault(error) : !call.signal.aborted;
        if (isOutage) outages.set(request, `${id}: ${messageOf(error)}`);
        throw error;
      }
    },
  };
}

function answerRequest({ kind, tool }: InputRequest, { approve }: CaseTurn): Answer {
  if (kind === "approval" && toArray(approve).includes(tool)) return { decision: "approve" };
  return { decision: "deny", reason: "Nobody is here to answer." };
}

async function runTurn(agent: BelayAgent, turn: CaseTurn, signal: AbortSignal): Promise<string[]> {
  const calls: Observed["calls"] = [];
  const unsubscribe = agent.subscribe((event) => {
    if (event.type === "tool_call_end") calls.push({ ...event, succeeded: false });
    if (event.type !== "tool_result_end") return;
    for (const call of calls) if (call.id === event.id) call.succeeded = !event.isError;
  });
  try {
    const options = { ...callerOf(turn), signal };
    let reply: Reply<unknown> = await agent.call(turn.input, { ...options, output: turn.output });
    while (reply.status === "suspended") {
      const answers = Object.fromEntries(reply.pending.map((request) => [request.id, answerRequest(request, turn)]));
      reply = await agent.call([], { ...options, answers });
    }
    const { text, output } = reply;
    return await checkExpectation(turn.expect ?? {}, { text, output, calls, files: agent.workspace(callerOf(turn)) });
  } finally {
    unsubscribe();
  }
}

async function runTurns(agent: BelayAgent, { turns, timeout }: Case, outer: AbortSignal): Promise<string[]> {
  const { controller, unlink } = linkedController(outer);
  const timer = setTimeout(() => controller.abort(new Error(`it took over ${timeout} s`)), timeout * 1000);
  try {
    for (const [index, turn] of turns.entries()) {
      // In real use, time passes between two sessions and memory is extracted.
      const before = turns[index - 1];
      if (before && (before.session !== turn.session || before.user !== turn.user))
        await unlessAborted(controller.signal, agent.maintain());
      const failures = await runTurn(agent, turn, controller.signal);
      if (failures.length)
        return failures.map((failure) => (turns.length > 1 ? `turn ${index + 1}: ${failure}` : failure));
    }
    return [];
  } catch (error) {
    outer.throwIfAborted();
    if (hasCode(error, "invalid_config")) throw error;
    return [messageOf(error)];
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

async function totalUsage(agent: BelayAgent, turns: CaseTurn[]): Promise<Usage> {
  const callers = new Map(turns.map(callerOf).map((caller) => [JSON.stringify(caller), caller]));
  const statuses = await Promise.all([...callers.values()].map((caller) => agent.session(caller).status()));
  return statuses.reduce((sum, { usage }) => addUsage(sum, usage), noUsage);
}

/** Runs a case on a new agent, whose workspace and store are thrown away. Rejects if the agent cannot be made. */
export async function runTrial(
  base: HarnessOptions,
  testCase: Case,
  without: keyof Capabilities | undefined,
  signal: AbortSignal,
): Promise<Trial> {
  const workspace = await mkdtemp(join(tmpdir(), "belay-eval-"));
  const options = { ...trialOptions(base, testCase, without), workspace };
  const outages = new Map<unknown, string>();
  let agent: BelayAgent | undefined;
  try {
    await acceptOptions(checkHarnessOptions, options);
    await writeDefinition(workspace, base.workspace, testCase.files);
    agent = await bootAgent(
      { ...options, plugins: pluginsOf(options) },
      { ...parts, resolveModels: (spec) => parts.resolveModels(spec).map((model) => recordOutages(model, outages)) },
    );
    const room = agent.workspace(callerOf(testCase.turns[0]!));
    for (const [path, content] of Object.entries(testCase.files))
      if (!isDefinition(posix.normalize(path))) await room.write(path, content);

    const startedAt = performance.now();
    const failures = await runTurns(agent, testCase, signal);
    const measured = { ms: Math.round(performance.now() - startedAt), usage: await totalUsage(agent, testCase.turns) };
    // A run with an outage is an error even if it passed. Leaving out only those that failed would raise the pass rate.
    if (outages.size) return { verdict: "error", reasons: [...new Set(outages.values())], ...measured };
    return { verdict: failures.length ? "fail" : "pass", reasons: failures, ...measured };
  } catch (cause) {
    signal.throwIfAborted();
    throw new BelayError("invalid_config", `The case "${testCase.name}" cannot run: ${messageOf(cause)}`, { cause });
  } finally {
    await agent?.close({ drainMs: 0 });
    await rm(workspace, { recursive: true, force: true, maxRetries: 3 });
  }
}
