// The sessions that 1,000 users hold open at one MCP server, and the agent's live memory as they come.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createReActAgent } from "../../dist/index.js";
import { mcp, workspace } from "../../dist/plugins.js";
import { liveBytes, scratchFolder } from "../kit/index.mjs";

const AT_ONCE = 10;

const model = {
  id: "caller",
  async generate({ messages }) {
    const last = messages.at(-1);
    return last.role === "tool" ? { text: last.content } : { toolCalls: [{ name: "desk__whoami", args: {} }] };
  },
};

export default async function () {
  const desk = fork(new URL("../kit/mcp-server.mjs", import.meta.url), { execArgv: [] });
  const [url] = await once(desk, "message");
  const headers = ({ userId }) => ({ Authorization: `Bearer ${userId}` });
  const folder = scratchFolder();
  const plugins = [workspace({ workspace: join(folder, "desk") }), mcp({ servers: { desk: { url, headers } } })];
  const agent = await createReActAgent({ model, plugins, store: join(folder, "belay.db") });

  async function turnOf(userId) {
    const { text, sessionId } = await agent.call("Who am I?", { userId });
    if (text !== userId) throw new Error(`${userId} was answered: ${text}`);
    // The runtime's cache of recent sessions would otherwise be counted as growth.
    await agent.session({ userId, sessionId }).delete();
  }
  async function megabytesAfter(from, to) {
    for (let first = from; first < to; first += AT_ONCE) {
      await Promise.all(Array.from({ length: AT_ONCE }, (_, index) => turnOf(`u${first + index}`)));
    }
    return (await liveBytes()) / 2 ** 20;
  }
  const [early, late] = [await megabytesAfter(0, 300), await megabytesAfter(300, 1000)];
  desk.send("count");
  const [mostOpen] = await once(desk, "message");
  await agent.close();
  desk.kill();

  const detail = `${late.toFixed(1)} MB against ${early.toFixed(1)} MB`;
  return [
    { name: "most MCP sessions open for 1,000 users", value: mostOpen, unit: "sessions", atMost: 100 + 2 * AT_ONCE },
    { name: "heap after 1,000 users of an MCP server", value: late / early, unit: "× after 300", atMost: 1.1, detail },
  ];
}
