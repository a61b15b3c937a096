// The agent that the simulation and the storm both run. It reaches the world only through `outside(what, details)`.
import { defineTool, defineWorkflow } from "belay-harness";
import { compaction, followUps, remoteAuth } from "belay-harness/plugins";

export const TENANTS = { ana: "acme", bo: "acme", max: "acme", cy: "globex", di: "globex", meg: "globex" };
export const MANAGERS = { acme: "max", globex: "meg" };
export const USERS = ["ana", "bo", "cy", "di"];
export const rolesOf = (userId) => (USERS.includes(userId) ? [] : ["manager"]);

export const KEY = "whsec_c2VhbXMgc2VhbXMgc2VhbXMgc2VhbXM=";
const described = (name) => ({ name, description: `The ${name} tool.`, input: { type: "object" } });

function toolsOf(outside, url) {
  const write = (kind, op, { userId, auth }, token) =>
    outside("write", { kind, op, userId, tenant: auth.tenant, token });
  const writing = (name, rest) =>
    defineTool({ ...described(name), run: ({ op }, ctx) => write(name, op, ctx), ...rest });
  const oauth = { clientId: "desk", authorizationUrl: `${url}/authorize`, tokenUrl: `${url}/token` };
  const crm = remoteAuth({ name: "crm", url, oauth });

  return [
    writing("book"),
    writing("refund", { approval: { by: ["manager"], expiresMs: 6000 } }),
    writing("refund_later", { approval: { by: ["manager"] }, background: true }),
    writing("crm", {
      async run({ op }, ctx) {
        const access = await crm.forUser(ctx);
        const response = await access.send(async ({ Authorization }) => {
          const text = await write("crm", op, ctx, Authorization);
          return new Response(text, { status: text ? 200 : 401 });
        });
        return response.text();
      },
    }),
    defineWorkflow({
      ...described("ship"),
      async run({ op, inner }, flow) {
        const [booked] = await Promise.all([flow.step(op, () => write("book", op, flow)), flow.sleep(300)]);
        return `${booked} ${await flow.call(inner, { op: `${op}w` })}`;
      },
    }),
    defineTool({
      ...described("delegate"),
      effect: "idempotent",
      run: ({ op, inner }, { children }) =>
        children.start({ input: `Order ${op}c ${inner} book`, child: { label: "helper", role: null } }),
    }),
  ];
}

/** Each session on each node has a model id of its own, so that `agent.usage()` can be checked call by call. */
function modelOf(outside, node) {
  let serial = 0;
  return ({ userId, sessionId }) => {
    const id = `${node} ${USERS.indexOf(userId)} ${sessionId}`;
    async function generate(request, { signal }) {
      const callId = `${node}x${++serial}`;
      const abandon = () => void outside("abandon", { callId });
      signal.addEventListener("abort", abandon);
      const reply = await outside("model", { callId, node, model: id, userId, request });
      signal.removeEventListener("abort", abandon);
      return reply;
    }
    return { id, generate };
  };
}

/** `url` is the address of the notices' receiver, and of the CRM and its OAuth provider. */
export function agentOptions(outside, { node, url, quota, plugins }) {
  const limit = (tokens) => tokens && { per: "month", tokens };
  return {
    model: modelOf(outside, node),
    tools: toolsOf(outside, url),
    plugins: [...plugins, followUps({ max: 1000 }), compaction({ triggerTokens: 1200, keepMessages: 2 })],
    credentials: { key: KEY, redirectUrl: `${url}/callback` },
    notify: [{ url: `${url}/notices`, secret: KEY, on: ["input_required", "agent_end"] }],
    quota: { user: ({ userId }) => limit(quota[userId]), tenant: ({ auth }) => limit(quota[auth.tenant]) },
  };
}

/** Starts the chat channel with `serve(channels)`, and gives what people can ask of this node. */
export async function openDesk(agent, outside, serve) {
  let host;
  const kind = {
    create(_, given) {
      host = given;
      return {
        format: { dialect: "plain", maxLength: 800 },
        hasButtons: true,
        check: async () => "desk",
        webhook: async () => undefined,
        send: (chat, { id, text, buttons }) => outside("show", { to: chat.id, id, text, buttons }),
        directChat: (id) => ({ id, isGroup: false }),
      };
    },
  };
  const people = Object.entries(TENANTS).map(([userId, tenant]) => [
    userId,
    { userId, tenant, roles: rolesOf(userId) },
  ]);
  await serve({ desk: { kind, agent: agent.name, allow: USERS, users: Object.fromEntries(people) } });
  return {
    agent: (method, ...args) => agent[method](...args),
    session: (ids, method, ...args) => agent.session(ids)[method](...args),
    chat: (message) => host.receive(message),
    signIn: (query) => agent.finishSignIn(new URLSearchParams(query)),
  };
}
