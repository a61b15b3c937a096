import { defineTool } from "eve/tools";
import { lookup } from "../../../../../work.mjs";

export default defineTool({ description: lookup.description, inputSchema: lookup.input, execute: lookup.run });
