// What the service adds to the time to first token, against the same agent called in its own process.
import { randomUUID } from "node:crypto";
import { clock, medians, startMock } from "../kit/index.mjs";
import { startService, startUsers } from "../kit/service.mjs";

export default async function () {
  const mock = await startMock();
  const users = startUsers();
  const { agent, target, close } = await startService({ model: mock.model({ deltas: 3 }) });

  async function direct() {
    const started = clock();
    let ms;
    for await (const { type } of agent.streamEvents("Go.", { userId: "ana" })) {
      if (type === "text_delta") ms ??= clock() - started;
    }
    return ms;
  }
  const ms = await medians(
    {
      direct,
      sessionApi: () => users.run("sessionApi", { target, sessionId: randomUUID() }),
      chatCompletions: () => users.run("chatCompletions", { target }),
      ui: () => users.run("ui", { target, sessionId: randomUUID() }),
    },
    { rounds: 101, warmUps: 20 },
  );
  users.close();
  await close();
  mock.close();
  const row = (name, own) => ({
    name: `added to the first token, ${name}`,
    value: own - ms.direct,
    unit: "ms",
    atMost: 10,
    detail: `${own.toFixed(1)} ms against ${ms.direct.toFixed(1)} ms`,
  });
  return [row("session API", ms.sessionApi), row("chat completions", ms.chatCompletions), row("useChat", ms.ui)];
}
