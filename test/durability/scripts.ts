import { codeMode } from "../../src/plugins/code-mode/index.ts";
import { realWork } from "./cluster.ts";

const codeOf = (op) => `
  const write = await tools.write({ op: "${op}a" }).catch(() => "skipped");
  return [write, await tools.reconciled({ op: "${op}b" }).catch(() => "skipped")].join(" ");`;

/** Code mode for a simulated process. The clock waits for its threads, and a kill takes them with it. */
export function simulatedCodeMode(killed: AbortSignal) {
  function busy(flow, work) {
    realWork.add(work);
    return flow.busy(work).finally(() => realWork.delete(work));
  }
  return {
    name: "codeMode",
    async arrangeTools(toolset, ctx) {
      const [runCode] = (await codeMode().arrangeTools(toolset, ctx)).add;
      const run = (args, flow) =>
        runCode.run(args, {
          ...flow,
          signal: AbortSignal.any([flow.signal, killed]),
          busy: (work) => busy(flow, work),
        });
      return { add: [{ ...runCode, run }] };
    },
  };
}

/** Adds two orders: "script" runs a script, and "later" is the "approval" tool in the background. */
export function scriptOrders(killed: AbortSignal) {
  return {
    name: "orders",
    async arrangeTools(toolset, ctx) {
      const [runCode] = (await simulatedCodeMode(killed).arrangeTools(toolset, ctx)).add;
      const run = ({ op }, flow) => runCode.run({ code: codeOf(op) }, flow);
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
