// All that the nodes reach: the model, the systems that tools write to, a chat platform, a receiver of notices and an
// OAuth provider. It keeps a record of what really happened.
import { textOf } from "../../src/core/message.ts";
import { TENANTS } from "./desk.mjs";

/** An op, such as `ana-7`, names one order and its user. The parts of an order add a letter. */
export const opsIn = (text) => text.match(/\b(?:ana|bo|cy|di)-\d+[a-z]*/g) ?? [];
export const ownerOf = (op) => op.split("-")[0];

/** Long enough to be sent in two pieces, and to lead to compaction. */
const SMALL_TALK = " The crane is free and the tide is high.".repeat(24);

function toolCallFor(op, kind, inner) {
  if (kind === "remind") return ["follow_up", { input: `After ${op}: Order ${op}f ${inner} book`, at: "+1s" }];
  if (kind !== "script") return [kind, { op, inner }];
  const code = `// ${op}\nreturn [await tools.book({ op: "${op}a" }), await tools.${inner}({ op: "${op}b" })].join(" ");`;
  return ["run_code", { code }];
}

/** A summary lists the orders whose tool has been called. */
function summarize(text) {
  const called = [...text.matchAll(/\(calls (.*)/g)].map(([, call]) => opsIn(call)[0]);
  return `Called: ${[...opsIn(/Called: .*/.exec(text)?.[0] ?? ""), ...called].join(" ")}`;
}

/** Calls the tool of the latest order, unless the history or its summary shows that call. */
function answer({ system, messages }, callId, isTalkative) {
  if (system.startsWith("You summarize")) return { text: summarize(messages[0].content), toolCalls: [] };
  const textsOf = (reference?) =>
    messages.flatMap((each) => (each.role === "user" && each.reference === reference ? textOf(each.content) : []));
  const [, op, kind, inner] =
    [
      ...textsOf()
        .join()
        .matchAll(/Order (\S+) (\w+) (\w+)/g),
    ].at(-1) ?? [];
  const called = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ args }) => opsIn(JSON.stringify(args))[0]));
  if (!op || [...called, ...opsIn(textsOf("conversation summary").join())].includes(op)) {
    return { text: `Reply ${callId} to ${op}.${isTalkative ? SMALL_TALK : ""}`, toolCalls: [] };
  }
  const [name, args] = toolCallFor(op, kind, inner);
  return { text: "", toolCalls: [{ name, arguments: JSON.stringify(args) }] };
}

/** `quota` has the tokens that a user or a tenant may spend. */
export function createOutside({ pick }) {
  const quota = pick([{}, { bo: 40 }, { globex: 80 }]);
  const record = { modelCalls: [], abandoned: new Set(), writes: [], shown: [], notices: [] };
  /** The user of each access token that works, and of each code or refresh token that has not been used. */
  const [tokens, grants] = [new Map(), new Map()];
  let serial = 0;

  function issue(to, userId) {
    const secret = `crm-secret-${++serial}-${userId}`;
    to.set(secret, userId);
    return secret;
  }

  async function isOverQuota(userId) {
    const tenant = TENANTS[userId];
    const tokens = quota[userId] ?? quota[tenant];
    if (!tokens) return false;
    const [spent] = await outside.auditor.usage(quota[userId] ? { userId } : { tenant });
    return spent?.outputTokens >= tokens;
  }

  const handlers = {
    async model({ request, ...call }) {
      const reply = answer(request, call.callId, pick([true, false]));
      const tokens = pick([5, 7, 11, 13]);
      const served = { ...call, tokens, read: JSON.stringify(request.messages), isLate: false };
      record.modelCalls.push(served);
      served.isLate = await isOverQuota(call.userId);
      return { ...reply, finishReason: reply.text ? "stop" : "tool_calls", usage: { outputTokens: tokens } };
    },
    abandon: ({ callId }) => void record.abandoned.add(callId),
    /** The CRM gives nothing for a token that does not work. */
    write({ token, ...write }) {
      const account = write.kind === "crm" ? tokens.get(token?.replace("Bearer ", "")) : write.userId;
      if (!account) return "";
      record.writes.push({ ...write, account });
      return `Did ${write.op}.`;
    },
    show: (message) => void record.shown.push(message),
    http({ path, headers, body }) {
      if (path === "/notices") {
        record.notices.push({ id: headers["webhook-id"], ...JSON.parse(body) });
        return { status: 200, json: {} };
      }
      const form = new URLSearchParams(body);
      const grant = form.get("code") ?? form.get("refresh_token");
      const userId = grants.get(grant);
      if (!grants.delete(grant)) return { status: 400, json: { error: "invalid_grant" } };
      return { status: 200, json: { token_type: "Bearer", access_token: issue(tokens, userId) } };
    },
  };

  const outside = {
    ...record,
    quota,
    /** An agent on the same store that runs nothing, and never fails. */
    auditor: undefined,
    handle: (what, details) => handlers[what](details),
    timesRun: (op) => record.writes.filter((write) => write.op === op).length,
    /** The callback's query, once this user has opened a sign-in link. */
    consent: (userId, url) => ({ code: issue(grants, userId), state: new URL(url).searchParams.get("state") }),
    revokeTokens: () => tokens.clear(),
  };
  return outside;
}
