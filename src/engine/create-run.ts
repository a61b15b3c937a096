import type { Context } from "../core/context.ts";
import { BelayError, messageOf } from "../core/errors.ts";
import { type Json, toJson } from "../core/json.ts";
import type { Model } from "../core/model.ts";
import { readValue, valueKey } from "../core/names.ts";
import type { Permissions } from "../core/permissions.ts";
import type { Usage } from "../core/usage.ts";
import type { Workspace } from "../core/workspace.ts";
import { createSecretMask } from "../lib/secret-mask.ts";
import { isUntrusted, UNTRUSTED } from "../session/control.ts";
import { withSecretsHidden } from "./hide-secrets.ts";
import { withLockedDefinition } from "./locked-definition.ts";
import { generateText } from "./model/model-call.ts";
import type { Definition, Journal, Run, StagedValues, TurnHost } from "./run.ts";

function createStagedValues(journal: Journal, turnTouched: Set<string>): StagedValues {
  const staged = new Map<string, Json>();
  function lookUp(key: string): Json | undefined {
    if (staged.has(key)) return staged.get(key);
    return Object.hasOwn(journal.control.values, key) ? journal.control.values[key] : undefined;
  }
  return {
    view: (touched) => ({
      get: (name) => readValue(name, lookUp),
      set(name, value) {
        // A session that a remote user has reached never becomes trusted again.
        if (name === UNTRUSTED && value !== true) return;
        const key = valueKey(name);
        staged.set(key, toJson(value));
        touched.add(key);
      },
    }),
    commit(touched = turnTouched) {
      if (!touched.size) return;
      const names = [...touched].filter((name) => staged.has(name));
      if (names.length)
        journal.append({ type: "values", values: Object.fromEntries(names.map((name) => [name, staged.get(name)!])) });
      for (const name of names) staged.delete(name);
      touched.clear();
    },
  };
}

/**
 * A variant's permissions are stored with its turn and passed to its children, so every process applies the same ones.
 */
export function permissionsOf({ journal: { control }, definition }: TurnHost): Permissions {
  return control.turn?.settings.variant?.permissions ?? control.heritage?.permissions ?? definition.permissions;
}

/** Models are reused across turns, since each remembers which fields its server refuses and which warnings it gave. */
const modelsByDefinition = new WeakMap<Definition, Model[]>();

export async function modelsOf({ definition, services, ctx }: Run): Promise<Model[]> {
  const { model } = definition;
  if (typeof model === "function") return services.resolveModels(await model(ctx));
  if (!modelsByDefinition.has(definition)) modelsByDefinition.set(definition, services.resolveModels(model));
  return modelsByDefinition.get(definition)!;
}

export interface RunControls {
  run: Run;
  /** Fills `ctx.locals`. */
  loadLocals(): Promise<void>;
}

/** Builds a run and its `ctx`. `afterEmit` is called after each `ctx.emit`, and may commit the event. */
export function createRun(host: TurnHost, afterEmit: () => void): RunControls {
  const { journal, services, userId, sessionId, signal } = host;
  const { control } = journal;
  const touched = new Set<string>();
  const values = createStagedValues(journal, touched);
  const secrets = createSecretMask();
  let locals = host.locals ?? {};
  let workspace: Workspace | undefined;

  function openWorkspace(): Workspace {
    const room = services.workspace({ userId, sessionId: control.heritage?.lineage.rootSessionId ?? sessionId });
    return ctx.definitionLocked ? withLockedDefinition(room) : room;
  }

  const ctx: Context = {
    userId,
    sessionId,
    turnId: control.turn?.id ?? "",
    signal,
    auth: structuredClone(control.turn?.settings.auth ?? { roles: [] }),
    definitionLocked: control.turn?.settings.definitionLocked === true,
    extra: structuredClone(control.turn?.settings.extra ?? control.heritage?.extra ?? {}),
    get locals() {
      return locals;
    },
    get workspace() {
      workspace ??= openWorkspace();
      return workspace;
    },
    get credentials() {
      return services.credentials({ userId, signal, onSecret: secrets.add });
    },
    parent: control.heritage?.lineage,
    origin: control.turn?.settings.origin,
    traceparent: control.turn?.settings.traceparent,
    permissionMode: permissionsOf(host).mode ?? "default",
    get untrusted() {
      return isUntrusted(control);
    },
    get messages() {
      return journal.context.messages;
    },
    values: values.view(touched),
    emit(name, value) {
      if (signal.aborted) return;
      let json: Json;
      try {
        json = toJson(value);
      } catch (cause) {
        throw new BelayError("invalid_input", `The value of the event "${name}" is not JSON: ${messageOf(cause)}`, {
          cause,
        });
      }
      journal.append({ type: "custom", name: String(name), value: secrets.hideIn(json) });
      afterEmit();
    },
    async generate(request) {
      const models = request.model ? services.resolveModels(request.model) : await modelsOf(run);
      const countUsage = (usage: Usage) =>
        journal.append({ type: "usage", usage, ...(control.turn?.status === "running" && { ofTurn: true }) });
      const { text, usage } = await generateText(models, request, {
        ...services,
        retry: host.definition.retry,
        signal,
        countCall: journal.countCall,
        onDiscard: countUsage,
      });
      countUsage(usage);
      return text;
    },
    schedule: (order) => journal.schedule(order),
  };
  // Not enumerable, so that spreading or logging `ctx` works in an agent that has no workspace.
  Object.defineProperty(ctx, "workspace", { enumerable: false });

  const logger = withSecretsHidden(secrets, services.logger);
  const run: Run = { ...host, services: { ...services, logger }, ctx, values, secrets };
  return {
    run,
    async loadLocals() {
      if (host.locals === undefined) locals = (await host.definition.locals?.(ctx)) ?? locals;
    },
  };
}
