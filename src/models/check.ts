import type { Problem } from "../core/errors.ts";
import { isRecord, toJson } from "../core/json.ts";
import type { AiSdkModel, Model, ModelSettings } from "../core/model.ts";
import {
  type Check,
  closestName,
  expecting,
  fields,
  filledText,
  flag,
  isHttpUrl,
  mapOf,
  oneOf,
  type Path,
  text,
  whole,
} from "../lib/check.ts";
import { clip, isBlank } from "../lib/text.ts";
import { REASONING_LEVELS } from "./catalogue/lookup.ts";
import { type Env, findApiKey, isKnownProvider, settingsOf } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";

export const isOwnModel = (value: unknown): value is Model => isRecord(value) && typeof value.generate === "function";

export const isAiSdkModel = (value: unknown): value is AiSdkModel =>
  isRecord(value) && typeof value.doStream === "function";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
const NOT_A_HEADER = "holds a line break or a character outside ASCII, which a header cannot carry";
const OWN_FIELDS = ["messages", "input", "system", "instructions", "tools", "stream"];
const NAMES = [...Object.keys(PROVIDERS), "fake"];

export const amount = expecting("a number of at least 0", (value) => Number.isFinite(value) && (value as number) >= 0);

const limits = {
  contextWindow: whole(1),
  maxOutputTokens: whole(1),
  price: fields(
    { input: amount, output: amount, cachedInput: amount, cacheWrite: amount },
    { required: ["input", "output"] },
  ),
};

// These never quote the value, which may be a secret.
const headerValue: Check = (value, path) => {
  if (typeof value !== "string") return [{ path, message: "must be text" }];
  return HEADER_VALUE.test(value.trim()) ? [] : [{ path, message: NOT_A_HEADER }];
};

const header: Check = (value, path) =>
  HEADER_NAME.test(String(path.at(-1))) ? headerValue(value, path) : [{ path, message: "is not a header's name" }];

const extraField: Check = (value, path) => {
  if (OWN_FIELDS.includes(String(path.at(-1)))) return [{ path, message: "is written by Belay and cannot be set" }];
  try {
    toJson(value);
    return [];
  } catch {
    return [{ path, message: "must be JSON" }];
  }
};

const settingsShape = fields(
  {
    provider: filledText,
    model: text,
    baseURL: expecting("an http or https URL, such as http://localhost:8000/v1", isHttpUrl),
    apiKey: headerValue,
    temperature: amount,
    reasoning: oneOf(...REASONING_LEVELS),
    cache: oneOf(true, false, "long"),
    concurrency: whole(1),
    requestsPerMinute: whole(1),
    startsThinking: flag,
    headers: mapOf(header),
    extraBody: mapOf(extraField),
    ...limits,
  },
  { required: ["model"] },
);

const ownShape = fields({ id: filledText, ...limits }, { required: ["id"], open: true });

const noModel = expecting(
  '"provider:model", an object of settings, an AI SDK language model or a Model of your own',
  () => false,
);

/** Finds every problem of one model or a list of them. */
export function checkModel(env: Env): Check {
  const one: Check = (value, path) => {
    if (isOwnModel(value)) return ownShape(value, path);
    if (isAiSdkModel(value)) return versionProblems(value, path);
    if (typeof value === "string") return endpointProblems(settingsOf(value), env, path);
    if (!isRecord(value)) return noModel(value, path);
    const problems = settingsShape(value, path);
    if (typeof value.model !== "string" || typeof (value.provider ?? "") !== "string") return problems;
    return [...problems, ...endpointProblems(settingsOf(value as unknown as ModelSettings), env, path)];
  };
  return (value, path) => {
    if (!Array.isArray(value)) return one(value, path);
    if (!value.length) return [{ path, message: "must list at least one model" }];
    return [...value].flatMap((each, index) => one(each, [...path, index]));
  };
}

function versionProblems({ specificationVersion }: AiSdkModel, path: Path): Problem[] {
  if (["v2", "v3", "v4"].includes(specificationVersion)) return [];
  const message = `is an AI SDK model of specification ${specificationVersion}; v2 to v4 (AI SDK 5 to 7) are supported`;
  return [{ path, message }];
}

/** Whether the settings say where the model is, and have the key to it. */
function endpointProblems(settings: ModelSettings, env: Env, path: Path): Problem[] {
  const { provider: name, model, baseURL, apiKey, headers } = settings;
  const problem = (message: string) => [{ path, message }];
  if (name !== undefined && !isKnownProvider(name)) {
    const near = closestName(name, NAMES);
    const hint = near ? `did you mean ${near}?` : `the known ones are ${NAMES.join(", ")}.`;
    return problem(`names the unknown provider "${clip(name, 24)}"; ${hint} Any other server is { model, baseURL }`);
  }
  if (name === undefined && baseURL === undefined) {
    return problem('names no provider: write "provider:model", as in "deepseek:deepseek-flash", or give a baseURL');
  }
  const provider = name === undefined ? undefined : PROVIDERS[name];
  if (isBlank(model)) return problem(`names no model${provider ? `; one is "${name}:${provider.defaultModel}"` : ""}`);
  if (!provider?.keyVariables.length || (typeof apiKey === "string" ? !isBlank(apiKey) : apiKey !== undefined))
    return [];
  const found = findApiKey(env, provider);
  if (found) return HEADER_VALUE.test(found.key) ? [] : problem(`has a key in ${found.variable} that ${NOT_A_HEADER}`);
  // A gateway may need no key, or take it in a header.
  if (baseURL !== undefined || Object.keys(headers ?? {}).some((each) => /^authorization$|api-key$/i.test(each)))
    return [];
  const envFile = "belay reads the .env beside its configuration; a program needs --env-file=.env";
  return problem(`needs a key for ${name}: set ${provider.keyVariables.join(" or ")}, or pass apiKey (${envFile})`);
}
