// One node of a test cluster. Its tool has an outside effect: a line in a ledger file.
import { appendFileSync, readFileSync } from "node:fs";
import { createReActAgent } from "belay-harness";

const { ledger, skewMs = 0, ...options } = JSON.parse(process.argv[2]);

const RealDate = Date;
globalThis.Date = class extends RealDate {
  constructor(...args) {
    super(...(args.length ? args : [RealDate.now() + skewMs]));
  }
  static now() {
    return RealDate.now() + skewMs;
  }
};

const book = {
  name: "book",
  description: "Book a container.",
  input: { type: "object", properties: { ref: { type: "string" } }, required: ["ref"] },
  reconcile: ({ ref }) => (readFileSync(ledger, "utf8").split("\n").includes(ref) ? { result: "booked" } : undefined),
  run({ ref }) {
    appendFileSync(ledger, `${ref}\n`);
    return "booked";
  },
};
const sign = { ...book, name: "sign", approval: true };

const agent = await createReActAgent({ ...options, tools: [book, sign] });
agent.subscribe(({ type, status }) => type === "agent_end" && process.connected && process.send(status));
process.on("SIGTERM", () => agent.close().then(() => process.disconnect()));
process.on("disconnect", () => process.exit());
process.send("ready");
