import { codeMode } from "../../src/plugins/code-mode/index.ts";
import { realWork } from "./cluster.ts";

const codeOf = (op) => `
  const write = await tools.write({ op: "${op}a" }).catch(() => "skipped");
  return [write, await tools.reconciled({ op: "${op}b" }).catch(() => "skipped")].join(" ");`;

/** Adds two orders: "script" runs a script, and "later" is the "approval" tool in the background. */
export function scriptOrders(killed: AbortSignal) {
  function busy(flow, work) {
    realWork.add(work);
    return flow.busy(work).finally(() => realWork.delete(work));
  }
  return {
    name: "orders",
    async arrangeTools(toolset, ctx) {
      const [runCode] = (await codeMode().arrangeTools(toolset, ctx)).add;
      // A process that is killed takes its threads with it.
      const run = ({ op }, flow) =>
        runCode.run(
          { code: codeOf(op) },
          { ...flow, signal: AbortSignal.any([flow.signal, killed]), busy: (work) => busy(flow, work) },
        );
      const approval = toolset.tools.find(({ tool }) => tool.name === "approval").tool;
      return {
        add: [
          { ...runCode, name: "script", input: { type: "object" }, strict: false, run },
          { ...approval, name: "later", background: true },
        ],
      };
    },
  };
}
