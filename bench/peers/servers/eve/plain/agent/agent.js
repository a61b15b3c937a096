import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { defineAgent } from "eve";
import { CONTEXT_WINDOW } from "../../../../work.mjs";

const provider = createOpenAICompatible({ name: "mock", baseURL: process.env.MODEL_URL, includeUsage: true });

export default defineAgent({ model: provider("mock"), modelContextWindowTokens: CONTEXT_WINDOW });
