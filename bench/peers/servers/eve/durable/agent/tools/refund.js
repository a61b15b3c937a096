import { defineTool } from "eve/tools";
import { always } from "eve/tools/approval";
import { pay } from "../../../../../work.mjs";

export default defineTool({
  description: "Pay a refund.",
  inputSchema: { type: "object" },
  approval: always(),
  execute: pay,
});
