import { getRandomValues } from "node:crypto";
import {
  type Check,
  check,
  defineWorkflow,
  MAX_DELAY_MS,
  type Plugin,
  sameItems,
  type Tool,
  type Toolset,
} from "../../kit.ts";
import type { ScriptLimits } from "./run-script.ts";

export interface CodeModeSettings {
  /** How long a script may compute. The time that its tools take does not count. Default 10,000. */
  timeoutMs?: number;
  /** Default 64. */
  memoryMb?: number;
}

export const codeModeSettings: Check = check.object({
  timeoutMs: check.integer(1, MAX_DELAY_MS),
  memoryMb: check.integer(4, 1024),
});

const RUN_CODE = "run_code";
const INPUT = { type: "object", properties: { code: { type: "string" } }, required: ["code"] };
const DESCRIPTION =
  "Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. " +
  "`await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. " +
  "It gives JSON as a value, and text as a string, even text that holds JSON. " +
  "You see only what it returns or passes to console.log. It has no imports, network or timers.";

/** Also accepts `_` for the `-` that JavaScript does not allow after a dot, and a name without its server's prefix. */
function fullName(name: string, names: readonly string[]): string {
  if (names.includes(name)) return name;
  const wanted = name.replaceAll("-", "_");
  const [only, other] = names.filter((each) => `__${each.replaceAll("-", "_")}`.endsWith(`__${wanted}`));
  return only && !other ? only : name;
}

function runCodeTool(limits: ScriptLimits, names: readonly string[]): Tool {
  return defineWorkflow({
    name: RUN_CODE,
    description: DESCRIPTION,
    input: INPUT,
    strict: true,
    // Each call that the script makes is judged by itself.
    readOnly: true,
    async run({ code }, flow) {
      const start = await flow.step(
        "start script",
        () => ({ now: Date.now(), seed: [...getRandomValues(new Int32Array(4))] }),
        { effect: "read" },
      );
      const { runScript } = await flow.busy(import("./run-script.ts"));
      return runScript(code, start, limits, {
        signal: flow.signal,
        busy: flow.busy,
        async call(name, args) {
          if (name === RUN_CODE) throw new Error(`A script cannot call ${RUN_CODE}. Write a function instead.`);
          return flow.call(fullName(name, names), args);
        },
      });
    },
  });
}

/**
 * Lets the model write one script in place of many tool calls. The script runs in QuickJS, and reaches only the tools.
 *
 * @example
 * const plugins = [codeMode({ timeoutMs: 5000 })];
 */
export function codeMode(settings: CodeModeSettings = {}): Plugin {
  check.settings("codeMode", settings, codeModeSettings);
  const { timeoutMs = 10_000, memoryMb = 64 } = settings;
  // While the tools stay the same objects, the engine need not index them again.
  let last: { tools: Toolset["tools"]; add: Tool[] } | undefined;
  return {
    name: "codeMode",
    arrangeTools({ tools }) {
      if (!last || !sameItems(last.tools, tools)) {
        const names = tools.map(({ tool }) => tool.name);
        last = { tools, add: [runCodeTool({ timeoutMs, memoryMb }, names)] };
      }
      return { add: last.add };
    },
  };
}
