// The world outside the processes: a model that takes orders such as "#7 write", and a ledger of what really happened.
import { textOf } from "../../src/core/message.ts";
import { tool, workflow } from "../agents.ts";
import { historyFlaw } from "../mock-provider.ts";

const TOOLS = ["read", "idempotent", "write", "reconciled", "approval", "external", "child", "background"];
const WORKFLOWS = ["steps", "calls"];
export const KINDS = [...TOOLS, ...WORKFLOWS];

/** The order that a request is about. A workflow's write step is named after its order. */
export const opOf = ({ args }) => args.op ?? args.step;

const ordersIn = (text) =>
  [...text.matchAll(/#(\S+) (\w+) ?(\w*)/g)].map(([, op, kind, inner]) => ({ op, kind, inner }));

const onTheWire = ({ role, content, toolCalls, toolCallId }) => ({
  role,
  content: textOf(content),
  tool_call_id: toolCallId,
  tool_calls: toolCalls?.map(({ id, args }) => ({ id, function: { arguments: JSON.stringify(args) } })),
});

/** Calls each order's tool once, and once more if it is told that a write may not have happened. */
function answer(messages) {
  const orders = messages.flatMap(({ role, content }) => (role === "user" ? ordersIn(textOf(content)) : []));
  const made = messages.flatMap((message) => message.toolCalls ?? []);
  const inDoubt = ({ id }) => messages.some((each) => each.toolCallId === id && /may not have/.test(each.content));
  const toolCalls = orders.flatMap(({ op, kind, inner }) => {
    const tries = made.filter(({ args }) => args.op === op);
    const due = !tries.length || (tries.length === 1 && inDoubt(tries[0]));
    return due ? [{ name: kind, arguments: JSON.stringify({ op, inner }) }] : [];
  });
  return toolCalls.length ? { text: "", toolCalls } : { text: `Finished [${orders[0]?.op}].` };
}

export function createPort() {
  const effects = [];
  /** Each request that a person has approved, whether or not they heard back. */
  const approvals = new Map();
  const flaws = [];
  /** The root session of each order whose workflow wants a signal, and the orders whose workflow has had it. */
  const [signalsWanted, signalsHeard] = [new Map(), new Set()];
  const longest = new Map();
  const timesRun = (op) => effects.filter((effect) => effect.op === op).length;

  function judge({ messages }, sessionId) {
    const wire = messages.map(onTheWire);
    const flaw = historyFlaw({ messages: wire });
    if (flaw) flaws.push(flaw);
    if (messages.at(-1).role === "assistant") flaws.push("A request ends with the model's own words.");
    // A process that has lost its lease may send an older request, so either may be the longer.
    const texts = [wire.map((each) => JSON.stringify(each)).join(), longest.get(sessionId) ?? ""];
    const [short, long] = texts.sort((a, b) => a.length - b.length);
    if (!long.startsWith(short)) flaws.push(`A request of ${sessionId} does not begin with the one before it.`);
    longest.set(sessionId, long);
  }

  function agentOptions(pass) {
    const act = async ({ op }, { idempotencyKey }, kind) => {
      await pass("before effect", kind);
      effects.push({ op, kind, idempotencyKey });
      await pass("after effect", kind);
      return `Did ${op}.`;
    };
    const acting = (kind, rest = {}) => tool(kind, (args, ctx) => act(args, ctx, kind), rest);
    const spawning = (kind, waitMs?) =>
      tool(
        kind,
        ({ op, inner }, { children }) =>
          children.start({ input: `#${op}c ${inner || "write"}`, child: { label: `of${op}`, role: null }, waitMs }),
        { effect: "idempotent", parallel: true },
      );
    const steps = workflow("steps", async (args, flow) => {
      const { op } = args;
      const write = flow.step(op, (step) => act(args, step, "write"));
      await Promise.all([write, flow.sleep(300)]);
      const root = flow.parent?.rootSessionId ?? flow.sessionId;
      await flow.step("subscribe", () => void signalsWanted.set(op, root), { effect: "read" });
      if ((await flow.waitFor(op, { timeoutMs: 8000 })) === op) signalsHeard.add(op);
      return write;
    });
    const calls = workflow("calls", (args, flow) => Promise.race([flow.call("nested", args), flow.sleep(3_600_000)]));
    const nested = workflow("nested", (args, flow) => flow.call("approval", args));
    return {
      model: ({ sessionId }) => ({
        id: "port",
        async generate(request) {
          await pass("before model");
          judge(request, sessionId);
          return answer(request.messages);
        },
      }),
      tools: [
        acting("read", { effect: "read" }),
        acting("idempotent", { effect: "idempotent" }),
        acting("write"),
        acting("reconciled", { reconcile: ({ op }) => (timesRun(op) ? { result: `Did ${op}.` } : undefined) }),
        acting("approval", { approval: true }),
        tool("external"),
        spawning("child"),
        spawning("background", 0),
        steps,
        calls,
        nested,
      ],
    };
  }

  /** What a person would say who can see the ledger; with `rash`, one who approves without looking. */
  function answerTo(request, rash = false) {
    const op = opOf(request);
    if (request.kind === "external") return { result: `Supplied ${op}.` };
    if (request.kind === "uncertain" && timesRun(op) && !rash) return { result: `Did ${op}.` };
    approvals.set(request.id, request);
    return { decision: "approve" };
  }

  /** Sends the signals that the session's workflows want. A repeat is stored once. */
  async function sendSignals(session) {
    for (const [op, root] of signalsWanted) {
      if (root !== session.sessionId) continue;
      await session.signal(op, op, { requestId: op });
      signalsWanted.delete(op);
    }
  }

  return { sendSignals, signalsHeard, effects, approvals, flaws, timesRun, agentOptions, answerTo };
}
