import type { Model, ModelSpec, OneModel } from "../core/model.ts";
import { refuse } from "../lib/check.ts";
import { checkModel, isAiSdkModel, isOwnModel } from "./check.ts";
import { type Env, endpointOf, findApiKey, isKnownProvider, settingsOf } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";

export { checkModel, isKnownProvider };

const WIRES = {
  "chat-completions": () => import("./chat-completions/wire.ts"),
  responses: () => import("./responses/wire.ts"),
  anthropic: () => import("./anthropic/wire.ts"),
};

/** The models of `spec`, in the order they are tried. Cheap: connections and caches outlive what it returns. */
export function resolveModels(spec: ModelSpec, env: Env): Model[] {
  refuse("invalid_config", "The model cannot be used", checkModel(env)(spec, ["model"]));
  return (Array.isArray(spec) ? spec : [spec]).map((one) => resolveModel(one, env));
}

/** The default model of the first provider whose key is set. */
export function detectProvider(env: Env): { model: string; variable: string } | undefined {
  for (const [name, provider] of Object.entries(PROVIDERS)) {
    const found = findApiKey(env, provider);
    if (found) return { model: `${name}:${provider.defaultModel}`, variable: found.variable };
  }
  return undefined;
}

function resolveModel(spec: OneModel, env: Env): Model {
  if (isOwnModel(spec)) return spec;
  if (isAiSdkModel(spec)) {
    const generate = onFirstUse(async () => (await import("./ai-sdk/bridge.ts")).bridge(spec));
    return { id: `${spec.provider}:${spec.modelId}`, generate };
  }
  const settings = settingsOf(spec);
  const { contextWindow, maxOutputTokens, price } = settings;
  if (settings.provider === "fake") {
    const generate = onFirstUse(async () => (await import("./fake.ts")).generate);
    return { id: `fake:${settings.model}`, contextWindow, maxOutputTokens, price, generate };
  }
  const endpoint = endpointOf(settings, env);
  const generate = onFirstUse(async () => (await WIRES[endpoint.wire]()).connect(endpoint));
  return { id: endpoint.id, contextWindow: endpoint.contextWindow, maxOutputTokens, price, generate };
}

function onFirstUse(load: () => Promise<Model["generate"]>): Model["generate"] {
  let generate: Model["generate"] | undefined;
  return async (request, call) => {
    generate ??= (await import("./replies/correct-replies.ts")).correctReplies(await load());
    return generate(request, call);
  };
}
