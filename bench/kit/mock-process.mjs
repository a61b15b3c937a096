// The mock model's own process: a Chat Completions server whose plan is in the path. See mock.mjs.
import { createServer } from "node:http";
import { wordsOf } from "./words.mjs";

// Each reply carries its step's number, so the end of a request tells how far the turn is, and no history is parsed.
const MARK = "bench-step-";
const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

let replies = 0;

// Some clients merge the messages that share an id.
const frame = (rest) =>
  `data: ${JSON.stringify({ id: `chatcmpl-${replies}`, object: "chat.completion.chunk", created: 1, model: "mock", ...rest })}\n\n`;
const delta = (fields, reason = null) => frame({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });
const ending = (reason) => `${delta({}, reason)}${frame({ choices: [], usage: USAGE })}data: [DONE]\n\n`;

function stepOf(packets) {
  let after = Buffer.alloc(0);
  for (const packet of packets.toReversed()) {
    // The mark may lie across two packets.
    const bytes = Buffer.concat([packet, after]);
    const at = bytes.lastIndexOf(MARK);
    if (at >= 0) return Number.parseInt(bytes.toString("latin1", at + MARK.length, at + MARK.length + 10), 10);
    after = bytes.subarray(0, 32);
  }
  return 0;
}

function answer(response, { steps = 0, deltas = 1, tool = "lookup", args = {}, markIn = "query" }, step) {
  replies++;
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (step < steps) {
    const marked = { ...args, [markIn]: `${args[markIn] ?? ""}${MARK}${step + 1}` };
    const call = { name: tool, arguments: JSON.stringify(marked) };
    response.write(
      delta({ role: "assistant", tool_calls: [{ index: 0, id: `call_${step}`, type: "function", function: call }] }),
    );
    response.end(ending("tool_calls"));
    return;
  }
  response.write(delta({ role: "assistant", content: "" }));
  // A chunk for each delta, as providers send them.
  for (const content of wordsOf(deltas - 1)) response.write(delta({ content }));
  response.write(delta({ content: `${MARK}0` }));
  response.end(ending("stop"));
}

const fresh = () => ({ requests: 0, bytes: 0, firstAt: undefined, mostAtOnce: 0 });
let stats = fresh();
let open = 0;
let lastRequest = [];
let replanned = {};

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const plan = { ...JSON.parse(Buffer.from(request.url.split("/")[1], "base64url")), ...replanned };
  const packets = [];
  stats.mostAtOnce = Math.max(stats.mostAtOnce, ++open);
  response.on("close", () => open--);
  request.on("data", (packet) => {
    packets.push(packet);
    stats.bytes += packet.length;
  });
  request.on("end", () => {
    lastRequest = packets;
    stats.requests++;
    stats.firstAt ??= Number(process.hrtime.bigint()) / 1e6;
    const step = stepOf(packets);
    if (plan.delayMs) setTimeout(answer, plan.delayMs, response, plan, step);
    else answer(response, plan, step);
  });
});

server.listen({ port: 0, host: "127.0.0.1", backlog: 8192 }, () => process.send(server.address().port));
const questions = {
  stats() {
    const past = stats;
    stats = fresh();
    return past;
  },
  lastRequest: () => JSON.parse(Buffer.concat(lastRequest)),
  replan(changes) {
    replanned = changes;
    return true;
  },
};
process.on("message", ([question, argument]) => process.send(questions[question](argument)));
process.on("disconnect", () => process.exit(0));
