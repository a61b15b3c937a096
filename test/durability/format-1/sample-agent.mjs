// The agent that wrote the sample, and that the tests carry it on with. A message "name argument" calls that tool.
import { createReActAgent } from "belay-harness";
import { tool } from "../sample-kit.mjs";

function reply({ messages, toolChoice }) {
  const { role, content } = messages.at(-1);
  const [, name, what] = (role === "user" && /^!(\w+) ?(.*)/.exec(content)) || [];
  const usage = { inputTokens: 10, outputTokens: 2 };
  if (!name || toolChoice) return { text: "好的。", thinking: "Nothing more to do.", usage };
  return { text: "", toolCalls: [{ name, arguments: JSON.stringify({ what }) }], usage };
}

/** `effect(name, what)` is what its tools do. */
export function sampleAgent(options, effect, onStart) {
  const acting = (name, rest) => tool(name, ({ what }) => effect(name, what), rest);
  const spawning = (name, waitMs) =>
    tool(name, ({ what }, ctx) => ctx.children.start({ input: what, child: { label: name, role: null }, waitMs }), {
      effect: "idempotent",
    });
  async function note(_, ctx) {
    ctx.values.set("vessel", "MSC AURORA");
    ctx.emit("noted", { port: "上海" });
    return ctx.generate({ system: "Sum up.", prompt: "The voyage." });
  }
  const plugin = {
    name: "planMode",
    start: onStart,
    async beforeStep(step) {
      if (step.reason === "asked")
        await step.compact([{ role: "user", reference: "summary", content: "So far, so good." }]);
    },
  };
  return createReActAgent({
    model: { id: "sample", generate: async (request) => reply(request) },
    instructions: "You book freight.",
    tools: [
      acting("look", { effect: "read" }),
      acting("book"),
      acting("pay", { approval: true }),
      tool("note", note, { effect: "read" }),
      spawning("child"),
      spawning("background", 0),
    ],
    contextSources: [{ name: "rates", load: () => "1,200 USD a container." }],
    plugins: [plugin],
    ...options,
  });
}
