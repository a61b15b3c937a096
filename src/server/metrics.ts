import type { BelayAgent } from "../core/agent.ts";
import type { BusEvent } from "../core/event.ts";
import { meterOf } from "../core/meter.ts";
import type { CallRecord } from "../core/spend.ts";
import { onTurnWait } from "../lib/turn-waits.ts";
import type { Timings } from "./timings.ts";

const BUCKET_SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600];
const MAX_LABEL_VALUES = 200;

export interface Metrics {
  request(method: string, route: string, status: number, ms: number): void;
  respond(): Promise<Response>;
  stop(): void;
}

/** Limits a label's values. Models and callers can invent tool names, and each new value is a series kept for ever. */
function boundedNames(): (name: string) => string {
  const known = new Set<string>();
  return (name) => {
    if (known.size < MAX_LABEL_VALUES && name.length <= 128) known.add(name);
    return known.has(name) ? name : "other";
  };
}

export async function createMetrics(timings: Map<BelayAgent, Timings>, openRequests: () => number): Promise<Metrics> {
  const { Counter, Gauge, Histogram, Registry } = await import("prom-client");
  const agents = [...timings.keys()];
  const registry = new Registry();
  const registers = [registry];
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name, help, labelNames, registers });
  const gauge = (name: string, help: string, ...labelNames: string[]) =>
    new Gauge({ name, help, labelNames, registers });
  const timer = (name: string, help: string, ...labelNames: string[]) =>
    new Histogram({ name, help, labelNames, registers, buckets: BUCKET_SECONDS });

  const requests = counter("belay_http_requests_total", "Requests answered.", "method", "route", "status");
  const requestTime = timer("belay_http_request_duration_seconds", "Time to a response's headers.", "route");
  const open = gauge("belay_http_open_requests", "Requests being answered, event streams included.");
  const turns = counter("belay_turns_total", "Runs of a turn, by how they stopped.", "agent", "status");
  const turnTime = timer("belay_turn_duration_seconds", "Time from a turn's start to its next stop.", "agent");
  const turnWait = timer("belay_turn_wait_seconds", "Time from storing an input to its turn's start.", "agent");
  const running = gauge("belay_turns_running", "Turns running in this process.", "agent");
  const callTime = timer("belay_model_call_duration_seconds", "Model calls that were answered.", "agent", "model");
  const firstToken = timer("belay_model_first_token_seconds", "Time to a model's first output.", "agent", "model");
  const retries = counter("belay_model_retries_total", "Model calls tried again.", "agent");
  const corrections = counter("belay_model_corrections_total", "Mistakes of models.", "agent", "model", "kind");
  const tokens = counter("belay_tokens_total", "Input includes cached; output, reasoning.", "agent", "model", "type");
  const cost = counter("belay_cost_usd_total", "The cost of models that have a price.", "agent", "model");
  const tools = counter("belay_tool_calls_total", "Tool calls finished.", "agent", "tool", "status");
  const toolTime = timer("belay_tool_duration_seconds", "Time in a tool.", "agent", "tool");
  const inputRequests = counter("belay_input_requests_total", "Waits for a person or a client.", "agent", "kind");
  const compactions = counter("belay_compactions_total", "Contexts compacted.", "agent");
  const memory = gauge("process_resident_memory_bytes", "Resident memory.");
  const heap = gauge("nodejs_heap_size_used_bytes", "Heap in use.");
  const cpu = counter("process_cpu_seconds_total", "User and system time.");
  const [modelName, toolName] = [boundedNames(), boundedNames()];

  function record(agent: string, event: BusEvent, ms: number | undefined): void {
    const time = (histogram: typeof turnTime, labels: Record<string, string>) =>
      ms === undefined ? undefined : histogram.observe({ agent, ...labels }, ms / 1000);
    if (event.type === "agent_end") {
      turns.inc({ agent, status: event.status });
      time(turnTime, {});
    } else if (event.type === "model_call_end") {
      time(callTime, { model: modelName(event.model) });
    } else if (event.type === "tool_result_end") {
      const tool = toolName(event.name);
      tools.inc({ agent, tool, status: event.isError ? "error" : "ok" });
      time(toolTime, { tool });
    } else if (event.type === "model_retry") retries.inc({ agent });
    else if (event.type === "input_required") inputRequests.inc({ agent, kind: event.request.kind });
    else if (event.type === "compaction") compactions.inc({ agent });
  }

  function countSpend(agent: string, { model: id, usage }: Pick<CallRecord, "model" | "usage">): void {
    const model = modelName(id);
    for (const type of ["input", "output", "cached", "reasoning"] as const) {
      tokens.inc({ agent, model, type }, usage[`${type}Tokens`]);
    }
    if (usage.costUsd) cost.inc({ agent, model }, usage.costUsd);
  }

  /** Counts the records that `agent.usage()` adds up. An agent that Belay did not make has only its events. */
  function followSpend(agent: BelayAgent): () => void {
    const meter = meterOf(agent);
    if (meter) return meter.onCall((call) => countSpend(agent.name, call));
    return agent.subscribe((event) => {
      if (event.type === "model_call_end") countSpend(agent.name, event);
    });
  }
  const stopsOfSpend = agents.map(followSpend);

  for (const [agent, timing] of timings) {
    timing.listen({
      event: (event, ms) => record(agent.name, event, ms),
      firstToken: (model, ms) => firstToken.observe({ agent: agent.name, model: modelName(model) }, ms / 1000),
    });
  }

  const stopTurnWaits = onTurnWait(({ agent, ms }) => {
    if (agents.some(({ name }) => name === agent)) turnWait.observe({ agent }, ms / 1000);
  });

  return {
    request(method, route, status, ms) {
      requests.inc({ method, route, status });
      requestTime.observe({ route }, ms / 1000);
    },
    async respond() {
      const { rss, heapUsed } = process.memoryUsage();
      const { user, system } = process.cpuUsage();
      memory.set(rss);
      heap.set(heapUsed);
      cpu.reset();
      cpu.inc((user + system) / 1e6);
      corrections.reset();
      for (const agent of agents) {
        for (const { model, kind, count } of agent.corrections?.() ?? []) {
          corrections.inc({ agent: agent.name, model: modelName(model), kind }, count);
        }
      }
      open.set(openRequests());
      for (const [{ name }, timing] of timings) running.set({ agent: name }, timing.running());
      return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
    },
    stop() {
      stopTurnWaits();
      for (const stop of stopsOfSpend) stop();
    },
  };
}
