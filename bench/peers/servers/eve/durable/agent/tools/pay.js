import { defineTool } from "eve/tools";
import { pay } from "../../../../../work.mjs";

export default defineTool({ description: "Pay a bill.", inputSchema: { type: "object" }, execute: pay });
