// The agent that wrote the samples, and that the tests carry them on with. A message "!name {json}" calls that tool.
import { crc32 } from "node:zlib";
import { createReActAgent, defineWorkflow } from "belay-harness";
import { clock, codeMode, followUps, remoteAuth, workspace } from "belay-harness/plugins";
import { createServer, defineChannel } from "belay-harness/server";
import { never, tool } from "../sample-kit.mjs";

export const MINUTE = 60_000;
const NOTICE_SECRET = `whsec_${btoa("the key of the sample's notices")}`;
export const MANAGER = { userId: "li", roles: ["manager"], tenant: "acme" };
export const ids = (sessionId) => ({ userId: "ana", sessionId, auth: { roles: ["clerk"], tenant: "acme" } });

/** One pixel, with a comment that makes it large enough to be stored apart from the log. */
function paddedPng() {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
  const png = Buffer.from(pixel, "base64");
  const chunk = Buffer.from("tEXtComment\0".padEnd(1500));
  const uint32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  return Buffer.concat([
    png.subarray(0, -12),
    uint32(chunk.length - 4),
    chunk,
    uint32(crc32(chunk)),
    png.subarray(-12),
  ]);
}
export const IMAGE = `data:image/png;base64,${paddedPng().toString("base64")}`;

const model = {
  id: "sample",
  price: { input: 1000, output: 5000 },
  async generate({ messages }, { emit }) {
    const { role, content } = messages.findLast(({ reference }) => !reference);
    const [, name, args] = (role === "user" && /^!(\w+) ?(.*)/.exec(content)) || [];
    const usage = { inputTokens: 10, outputTokens: 2 };
    if (name === "stall") return emit({ type: "text", text: "Half a" }) ?? never;
    if (name === "fail") throw new Error("The model is down.");
    if (name) return { text: "", toolCalls: [{ name, arguments: args || "{}" }], usage };
    return { text: role === "tool" ? `Result: ${content}` : "好的。", usage };
  },
};

/** Words of one meaning share a dimension. */
const MEANINGS = [/vessel|boat/, /invoice|bill/, /./];

/**
 * `effect(name, what)` is what its tools do, and `onEmbed(texts)` is told what is embedded. `folder` is its workspace,
 * which stays empty.
 */
export function sampleAgent({ folder, effect, onEmbed, ...options }) {
  const acting = (name, rest) => tool(name, ({ what }) => effect(name, what), rest);
  const workflow = (name, run, rest) => defineWorkflow(tool(name, run, rest));

  async function hold({ what }, flow) {
    const held = await flow.step("hold", () => effect("hold", what));
    await flow.sleep(10 * MINUTE);
    return flow.step("release", () => effect("release", held));
  }
  async function track({ what }, flow) {
    const path = await flow.callbackPath("sailed");
    await flow.step("subscribe", () => effect("subscribe", path));
    return `${what} ${await flow.waitFor("sailed")}`;
  }
  async function quote(_, ctx) {
    await ctx.workspace.write("quote.csv", "上海,1200");
    ctx.shareFile({ name: "quote.csv", path: "quote.csv", mediaType: "text/csv", size: 11 });
    ctx.cite([{ path: "knowledge/tariff.pdf", page: 2 }]);
    ctx.values.set("quoted", 1200);
    return "Quoted.";
  }
  const crm = remoteAuth({
    name: "crm",
    url: "https://crm.invalid",
    oauth: { clientId: "desk", authorizationUrl: "https://id.invalid/authorize", tokenUrl: "https://id.invalid/token" },
  });
  async function leads(_, ctx) {
    const answer = async (headers) => {
      const token = new Headers(headers).get("authorization");
      return token ? new Response(effect("leads", token)) : new Response(null, { status: 401 });
    };
    return (await (await crm.forUser(ctx)).send(answer)).text();
  }
  async function doEmbed({ values }) {
    onEmbed?.(values);
    const embeddings = values.map((text) => MEANINGS.map((words) => (words.test(text) ? 1 : -0.25)));
    return { embeddings, usage: { tokens: values.length } };
  }

  return createReActAgent({
    model,
    embedding: { specificationVersion: "v2", provider: "sample", modelId: "meanings", doEmbed },
    credentials: {
      key: "a key for tests, which guards nothing",
      redirectUrl: "https://desk.invalid/v1/oauth/callback",
    },
    notify: [{ url: "https://desk.invalid/notices", secret: NOTICE_SECRET, on: ["handoff"] }],
    tools: [
      acting("book"),
      acting("pay", { approval: true }),
      acting("refund", { approval: { by: ["manager"] } }),
      tool("quote", quote, { effect: "read" }),
      tool("leads", leads, { effect: "read" }),
      workflow("hold", hold),
      workflow("track", track),
      workflow("watch", ({ what }, flow) => flow.waitFor(what), { background: true }),
    ],
    plugins: [
      workspace({ workspace: folder, filesystem: "store" }),
      clock({ timeZone: "Asia/Shanghai" }),
      codeMode(),
      followUps(),
    ],
    ...options,
  });
}

/** Serves the agent in the channel "desk", whose adapter has these methods. `say` is a message of a person there. */
export async function sampleServer(agent, adapter, logger) {
  let host;
  const directChat = (id) => ({ id, isGroup: false });
  const kind = defineChannel({
    create(_, given) {
      host = given;
      const format = { dialect: "plain", maxLength: 1000 };
      return { format, check: async () => "desk", webhook: async () => {}, directChat, ...adapter };
    },
  });
  const users = { 1: { userId: "bo" }, 2: { userId: "li", roles: ["manager"] } };
  const channels = { desk: { kind, agent: agent.name, allow: "*", tenant: "acme", users } };
  const server = await createServer({ agents: [agent], channels, logger, console: false, metrics: false });
  await server.listen({ port: 0 });
  const say = (person, id, text) => host.receive({ id, chat: directChat(person), sender: { id: person }, text });
  return { server, say };
}

/** Does what the browser does once its user has consented. */
export function signIn(agent, request) {
  const state = new URL(request.args.url).searchParams.get("state");
  return agent.finishSignIn(new URLSearchParams({ state, code: "the-code" }));
}
