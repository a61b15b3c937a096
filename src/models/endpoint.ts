import type { ModelSettings } from "../core/model.ts";
import { type CatalogueEntry, findInCatalogue } from "./catalogue/lookup.ts";
import { MODEL_QUIRKS, PROVIDERS, type Provider, type Quirks, type WireName } from "./providers.ts";

export type Env = Record<string, string | undefined>;

/** A model's settings with everything filled in that the provider table and the environment know. */
export interface Endpoint {
  id: string;
  settings: ModelSettings;
  wire: WireName;
  baseURL: URL;
  /** `baseURL` with no password, query or final slash. */
  address: string;
  apiKey: string | undefined;
  keyVariable: string | undefined;
  catalogue: CatalogueEntry | undefined;
  /** The window to assume if neither the settings nor the catalogue give one. */
  assumedWindow: number | undefined;
  quirks: Quirks;
  /** The provider's name, or else the address. Reasoning is marked with it, and sent back only to the same vendor. */
  vendor: string;
}

export function isKnownProvider(name: string): boolean {
  return name === "fake" || Object.hasOwn(PROVIDERS, name);
}

/** Splits `"provider:model"`, as a string or as the `model` of settings that say nothing else of where it is. */
export function settingsOf(spec: string | ModelSettings): ModelSettings {
  const settings = typeof spec === "string" ? { model: spec } : spec;
  const colon = settings.model.indexOf(":");
  if (settings.provider !== undefined || settings.baseURL !== undefined || colon < 0) return settings;
  return { ...settings, provider: settings.model.slice(0, colon), model: settings.model.slice(colon + 1) };
}

export function findApiKey(env: Env, provider: Provider): { variable: string; key: string } | undefined {
  const variable = provider.keyVariables.find((name) => env[name]?.trim());
  return variable === undefined ? undefined : { variable, key: env[variable]!.trim() };
}

/** `settings` have been checked. */
export function endpointOf(settings: ModelSettings, env: Env): Endpoint {
  const named = settings.provider === undefined ? undefined : PROVIDERS[settings.provider];
  const baseURL = new URL(settings.baseURL ?? (settings.provider === "ollama" ? ollamaURL(env) : named!.baseURL));
  const name = settings.provider ?? Object.keys(PROVIDERS).find((each) => PROVIDERS[each]!.host.test(baseURL.host));
  const provider = name === undefined ? undefined : PROVIDERS[name];
  const wire = named?.wire ?? "chat-completions";
  // A key from the environment goes only where the user named its provider, or to that provider's own host.
  const owner = named ?? (baseURL.protocol === "https:" ? provider : undefined);
  const found = owner && findApiKey(env, owner);
  const address = baseURL.origin + baseURL.pathname.replace(/\/+$/, "");
  // Other vendors serve the signed formats too, and do not accept each other's signatures.
  const sameVendor = wire === "chat-completions" || provider?.host.test(baseURL.host);
  return {
    id: settings.provider ? `${settings.provider}:${settings.model}` : settings.model,
    settings,
    wire,
    baseURL,
    address,
    apiKey: settings.apiKey?.trim() || found?.key,
    keyVariable: settings.apiKey?.trim() ? undefined : (found?.variable ?? owner?.keyVariables[0]),
    catalogue: findInCatalogue(name, settings.model),
    assumedWindow: provider?.contextWindow,
    quirks: { ...MODEL_QUIRKS.find(([pattern]) => pattern.test(settings.model))?.[1], ...provider },
    vendor: name !== undefined && sameVendor ? name : address,
  };
}

/** OLLAMA_HOST is a host, `host:port` or a URL. */
function ollamaURL(env: Env): string {
  const host = env.OLLAMA_HOST?.trim().replace(/\/+(v1\/*)?$/, "");
  const withPort = /:\d+$/.test(host ?? "") ? host : `${host}:11434`;
  const url = `${host?.includes("://") ? host : `http://${withPort}`}/v1`.replace("//0.0.0.0", "//127.0.0.1");
  return host && URL.canParse(url) ? url : PROVIDERS.ollama!.baseURL;
}
