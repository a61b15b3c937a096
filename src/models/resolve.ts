import type { AiSdkModel, Model, ModelSettings, ModelSpec, OneModel } from "../core/model.ts";
import { refuse } from "../lib/check.ts";
import { loadOnce } from "../lib/load-once.ts";
import { breakpointOf } from "./cache.ts";
import { withListPrice } from "./catalogue/list-price.ts";
import { type CatalogueEntry, findInCatalogue } from "./catalogue/lookup.ts";
import { checkModel, isAiSdkModel, isOwnModel } from "./check.ts";
import { type Env, endpointOf, findApiKey, isKnownProvider, settingsOf } from "./endpoint.ts";
import { shareLimits } from "./limits/share-limits.ts";
import { PROVIDERS } from "./providers.ts";

export { checkModel, isKnownProvider };

/** A very long context costs more and is read less well, so all of a large window is used only if the user asks. */
const COMPACT_AT_TOKENS = 200_000;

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
  if (isAiSdkModel(spec)) return resolveAiSdkModel(spec);
  const settings = settingsOf(spec);
  const { contextWindow, maxOutputTokens, price } = settings;
  if (settings.provider === "fake") {
    const generate = onFirstUse(async () => (await import("./fake.ts")).generate);
    return { id: `fake:${settings.model}`, contextWindow, maxOutputTokens, price, generate };
  }
  const endpoint = endpointOf(settings, env);
  const { id, address, apiKey, catalogue, quirks } = endpoint;
  const generate = onFirstUse(async () => {
    const send = await (await WIRES[endpoint.wire]()).connect(endpoint);
    const limited = shareLimits(send, { ...settings, apiKey, target: `${address} ${settings.model}` });
    return withListPrice(limited, catalogue, breakpointOf(endpoint)?.ttl === "1h");
  });
  const facts = factsOf(settings, catalogue);
  return {
    id,
    ...facts,
    contextWindow: facts.contextWindow ?? endpoint.assumedWindow,
    reportsCost: facts.reportsCost ?? quirks.reportsCost,
    generate,
  };
}

function resolveAiSdkModel(model: AiSdkModel): Model {
  const id = `${model.provider}:${model.modelId}`;
  const catalogue = catalogueEntryOf(model);
  const generate = onFirstUse(async () => {
    const send = (await import("./ai-sdk/bridge.ts")).bridge(model);
    // The specification shows neither the address nor the key.
    return withListPrice(shareLimits(send, { target: id }), catalogue);
  });
  return { id, ...factsOf({}, catalogue), generate };
}

/** An AI SDK provider's name may have a suffix, as in `openai.responses`. */
const catalogueEntryOf = ({ provider, modelId }: AiSdkModel) => findInCatalogue(provider.split(".")[0], modelId);

/** The user's settings, and the catalogue for what they leave out. */
function factsOf(
  settings: Partial<ModelSettings>,
  catalogue: CatalogueEntry | undefined,
): Omit<Model, "id" | "generate"> {
  return {
    contextWindow: settings.contextWindow ?? catalogue?.contextWindow,
    compactAtTokens: catalogue && settings.contextWindow === undefined ? COMPACT_AT_TOKENS : undefined,
    maxOutputTokens: settings.maxOutputTokens ?? catalogue?.maxOutputTokens,
    price: settings.price,
    reportsCost: catalogue?.prices.length ? true : undefined,
  };
}

/** Whether the model's window is only assumed, because neither its settings nor the catalogue give it. */
export function isWindowAssumed(spec: OneModel, env: Env): boolean {
  if (isOwnModel(spec)) return false;
  if (isAiSdkModel(spec)) return !catalogueEntryOf(spec);
  const settings = settingsOf(spec);
  return settings.provider !== "fake" && settings.contextWindow === undefined && !endpointOf(settings, env).catalogue;
}

function onFirstUse(load: () => Promise<Model["generate"]>): Model["generate"] {
  const loadCorrected = loadOnce(async () =>
    (await import("./replies/correct-replies.ts")).correctReplies(await load()),
  );
  let generate: Model["generate"] | undefined;
  return async (request, call) => {
    generate ??= await loadCorrected();
    return generate(request, call);
  };
}
