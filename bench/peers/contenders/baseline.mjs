import { baselineTurn } from "../../kit/baseline.mjs";
import { INPUT, INSTRUCTIONS, lookup } from "../work.mjs";

export function open({ model }) {
  return {
    async turn(_sessionId, onText) {
      const messages = [
        { role: "system", content: INSTRUCTIONS },
        { role: "user", content: INPUT },
      ];
      await baselineTurn(model, messages, { tools: [lookup], onText });
    },
  };
}
