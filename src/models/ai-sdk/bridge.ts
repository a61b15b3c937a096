import type { AiSdkModel, Model } from "../../core/model.ts";
import { traceContext } from "../../lib/trace-context.ts";
import { explainSdkError } from "./errors.ts";
import { promptOf } from "./prompt.ts";
import { partReader } from "./reader.ts";

/** Calls a Vercel AI SDK language model directly, so that the SDK's own loop and retries stay out of it. */
export function bridge(model: AiSdkModel): Model["generate"] {
  const vendor = `ai-sdk:${model.provider}`;
  return async (request, call) => {
    const tools = request.tools.map(({ name, description, parameters }) => ({
      type: "function",
      name,
      description,
      inputSchema: parameters,
    }));
    const reader = partReader(call, vendor);
    let parts: ReadableStreamDefaultReader | undefined;
    const cancel = () => void parts?.cancel().catch(() => {});
    call.signal.addEventListener("abort", cancel);
    try {
      const { stream } = await model.doStream({
        prompt: promptOf(request, model.specificationVersion, vendor),
        ...(tools.length && { tools, toolChoice: { type: request.toolChoice ?? "auto" } }),
        abortSignal: call.signal,
        ...(traceContext.isOn() && { headers: await traceContext.headers() }),
      });
      parts = stream.getReader();
      call.signal.throwIfAborted();
      for (let next = await parts.read(); !next.done; next = await parts.read()) {
        call.alive();
        reader.read(next.value);
      }
      return reader.finish();
    } catch (thrown) {
      cancel();
      call.signal.throwIfAborted();
      throw await explainSdkError(thrown, model, request);
    } finally {
      call.signal.removeEventListener("abort", cancel);
    }
  };
}
