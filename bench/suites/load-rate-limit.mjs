// Many sessions, with the default retries, meet a provider that answers only 429 for a while.
import { once } from "node:events";
import { createServer } from "node:http";
import { createReActAgent } from "belay-harness";
import { clock } from "../kit/index.mjs";

const SESSIONS = 500;
const LIMITED_MS = 50_000;

export default async function () {
  let opensAt;
  let refused = 0;
  const provider = createServer((request, response) => {
    request.resume();
    opensAt ??= clock() + LIMITED_MS;
    if (clock() < opensAt) {
      refused++;
      return response.writeHead(429).end(JSON.stringify({ error: { message: "Rate limit reached." } }));
    }
    response.end(JSON.stringify({ choices: [{ message: { content: "Done." }, finish_reason: "stop" }] }));
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${provider.address().port}/v1`;
  const agent = await createReActAgent({ model: { model: "limited", baseURL } });

  const outcomes = await Promise.allSettled(
    Array.from({ length: SESSIONS }, (_, index) => agent.call("Go.", { userId: `user-${index}`, sessionId: "main" })),
  );
  const lateSeconds = (clock() - opensAt) / 1000;
  await agent.close();
  provider.close();
  provider.closeAllConnections();

  const failed = outcomes.filter(({ value }) => value?.text !== "Done.").length;
  const scene = `${SESSIONS} sessions in ${LIMITED_MS / 1000} s of 429s`;
  return [
    {
      name: `failed, of ${scene}`,
      value: failed,
      unit: "",
      atMost: 0,
      detail: `the last ended ${lateSeconds.toFixed(0)} s after the limit did`,
    },
    {
      name: `refused requests each, of ${scene}`,
      value: refused / SESSIONS,
      unit: "",
      atMost: 1.5,
      detail: `${refused} in all`,
    },
  ];
}
