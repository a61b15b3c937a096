import { isRecord } from "../../core/json.ts";
import { detectProvider, isKnownProvider } from "../../models/resolve.ts";
import { changeFields, changeValues } from "./change.ts";

/** A model's name as settings. On a named server, a prefix that is no provider belongs to the name: qwen3:8b. */
export function asSettings(model: unknown, hasServer: boolean): unknown {
  const settings = typeof model === "string" ? { model } : model;
  if (!isRecord(settings) || typeof settings.model !== "string" || settings.provider || settings.baseURL)
    return settings;
  const [, provider, name] = /^([^:]+):(.*)$/s.exec(settings.model) ?? [];
  if (!provider || (hasServer && !isKnownProvider(provider))) return settings;
  return isKnownProvider(provider) ? { ...settings, provider, model: name } : settings;
}

export interface Fallback {
  model: string;
  /** Tells the person what was chosen, and why. */
  notice: string;
}

/** The model of an agent that names none. */
export function fallbackModel(env: NodeJS.ProcessEnv): Fallback {
  const found = detectProvider(env);
  if (found) return { model: found.model, notice: `Using ${found.model}, because ${found.variable} is set.` };
  const notice =
    "Using fake:fake, which is not a real model. For a real one, set DEEPSEEK_API_KEY, DASHSCOPE_API_KEY, " +
    "OPENAI_API_KEY, ANTHROPIC_API_KEY or another provider's key, in the environment or in a .env file beside " +
    "belay.yaml. Or pass --model and --base-url.";
  return { model: "fake:fake", notice };
}

function keyless(model: unknown): unknown {
  if (Array.isArray(model)) return model.map(keyless);
  const settings = asSettings(model, false);
  // An AI SDK model has a provider too, and no `model`.
  return isRecord(settings) && settings.provider && settings.model ? { ...settings, apiKey: "unused" } : model;
}

function keylessSearch(search: unknown): unknown {
  const service = search === "tavily" ? { provider: search } : search;
  return isRecord(service) ? { ...service, apiKey: "unused" } : search;
}

/** An agent's options for a command that calls no model and no tool, so that none of them needs a key. */
export function withoutKeys(options: unknown): unknown {
  const ownModel = (settings: unknown) => changeFields(settings, { model: keyless });
  const agents = (declared: unknown) =>
    Array.isArray(declared) ? declared.map(ownModel) : changeValues(declared, ownModel);
  return changeFields(options, {
    model: keyless,
    embedding: keyless,
    memory: ownModel,
    compaction: ownModel,
    subagents: (settings) => changeFields(settings, { agents }),
    web: (settings) => changeFields(settings, { search: keylessSearch }),
  });
}
