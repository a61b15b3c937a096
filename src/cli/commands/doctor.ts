import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode, messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { DEFAULT_CONTEXT_WINDOW, type Model, type ModelSpec } from "../../core/model.ts";
import { describeSandbox, probeSandbox } from "../../environments/index.ts";
import { assertPosix } from "../../environments/process/shell.ts";
import { createHarnessAgent } from "../../harness.ts";
import { today } from "../../lib/calendar.ts";
import { resolveEmbedding } from "../../models/embedding/resolve.ts";
import { isWindowAssumed, resolveModels } from "../../models/resolve.ts";
import { probeMcp } from "../../plugins/mcp/index.ts";
import { probeOpenApi } from "../../plugins/open-api/index.ts";
import { listUndelivered } from "../../runtime/outbox/undelivered.ts";
import { openStore } from "../../stores/open.ts";
import type { Invocation } from "../arguments.ts";
import { type AgentConfig, type Config, loadConfig } from "../config/load.ts";
import { isSqlitePath } from "../config/paths.ts";
import { checkApprovers } from "../doctor/approvers.ts";
import { checkCredentials } from "../doctor/credentials.ts";
import { EXIT, print } from "../output.ts";
import { withoutPassword } from "../suggested-commands.ts";
import { otlpFormat } from "../traces.ts";
import { isStoreMissing, plainLogger } from "../with-agent.ts";

interface Finding {
  status: "ok" | "warn" | "fail";
  check: string;
  detail: string;
}

type Report = (status: Finding["status"], detail: string, check?: string) => void;

async function tryModel(model: Model, report: Report) {
  const request = { system: "", tools: [], messages: [{ role: "user" as const, content: "Say OK." }] };
  await model.generate(request, { signal: AbortSignal.timeout(60_000), emit() {}, alive() {}, warn() {} }).then(
    () => report("ok", `${model.id} answers`),
    (error) => report("fail", `${model.id}: ${messageOf(error)}`),
  );
}

async function checkModels({ model }: AgentConfig, online: boolean, report: Report) {
  const specs = [model as ModelSpec].flat();
  for (const [index, each] of resolveModels(model as ModelSpec, process.env).entries()) {
    if (each.id.startsWith("fake:"))
      report("warn", `${each.id} is not a real model. Set model, and its provider's key.`);
    else if (online) await tryModel(each, report);
    else report("ok", `${each.id} lacks no key (--online tries it)`);
    if (!isWindowAssumed(specs[index]!, process.env)) continue;
    const window = (each.contextWindow ?? DEFAULT_CONTEXT_WINDOW).toLocaleString("en-US");
    const advice = "Check its name, or set contextWindow and price.";
    report(
      "warn",
      `${each.id} is not in the catalogue, so its window is taken to be ${window} tokens. ${advice}`,
      "catalogue",
    );
  }
}

async function checkEmbedding({ embedding }: AgentConfig, online: boolean, report: Report) {
  if (!embedding) return;
  if (!online) return report("ok", "lacks no key (--online tries it)");
  const call = { signal: AbortSignal.timeout(60_000), countCall() {} };
  const [vector] = await resolveEmbedding(embedding, process.env).embed(["OK"], call);
  report("ok", `gives vectors of ${vector!.length} dimensions`);
}

async function checkStore({ name, store }: AgentConfig, config: Config, report: Report) {
  if (store === "memory")
    return report("warn", "memory keeps nothing over a restart. Name a SQLite file or PostgreSQL.");
  if (isSqlitePath(store)) {
    let folder = dirname(store);
    while (!existsSync(folder)) folder = dirname(folder);
    try {
      for (const path of [`${folder}/`, store].filter((each) => each !== store || existsSync(each)))
        accessSync(path, constants.W_OK);
    } catch (error) {
      return report(
        "fail",
        `${store} cannot be written (${messageOf(error)}). Give this user the right, or move the store.`,
      );
    }
    if (!existsSync(store)) return report("ok", `${store} will be made on first use`);
  }
  const opened = await openStore(store, { logger: plainLogger(config, (text) => report("warn", text)) });
  await opened.list({ agent: name, limit: 1 }).finally(() => opened.close());
  report("ok", withoutPassword(store));
}

async function checkSandbox(
  { sandbox, shell, workspace, filesystem }: AgentConfig,
  { auth }: Config,
  online: boolean,
  report: Report,
) {
  const allowsHost = isRecord(shell) && shell.allowHost;
  if (sandbox) {
    const { kind, isShared } = describeSandbox(sandbox)!;
    if (kind === "provider" && !online) return report("ok", "a provider (--online opens one of its sandboxes)");
    const warning = await probeSandbox(
      sandbox,
      filesystem !== "store" && existsSync(workspace) ? workspace : undefined,
    );
    report(warning ? "warn" : "ok", warning ?? `${kind} runs commands`);
    if (!auth || !isShared) return;
    const outcome = allowsHost ? "any user can read the others' files there" : "the service's users get no shell";
    return report("warn", `all rooms share that machine, so ${outcome}. Use bubblewrap, containers or a provider.`);
  }
  if (shell === false) return report("ok", "none is needed, as the shell is off");
  assertPosix();
  if (!auth) return report("ok", "none: commands run on this machine, as permissions allow");
  const outcome = allowsHost ? "any user can read every room through the shell" : "the service's users get no shell";
  report("warn", `none, so ${outcome}. Set sandbox: bubblewrap, or shell: false.`);
}

/** A container's zone is usually UTC, which is the wrong day for part of each day elsewhere. */
async function checkClock({ clock }: AgentConfig, report: Report) {
  if (clock === false) return report("ok", "off: the model is not told the date");
  const zone = typeof clock === "object" ? clock.timeZone : undefined;
  if (typeof zone === "function") return report("ok", "a function gives each caller's time zone");
  const { weekday, date, timeZone } = today(zone);
  report(
    "ok",
    `${weekday}, ${date} in ${timeZone}${zone ? "" : ", this process's zone (clock.timeZone sets another)"}`,
  );
}

async function checkQuota({ quota, model }: AgentConfig, report: Report) {
  if (!quota) return;
  const limitsCost = Object.values(quota).some((each) => typeof each === "function" || each?.costUsd !== undefined);
  const unpriced = resolveModels(model as ModelSpec, process.env).filter((each) => !each.price && !each.reportsCost);
  if (!limitsCost || !unpriced.length) return report("ok", `limits each ${Object.keys(quota).join(" and ")}`);
  for (const { id } of unpriced) report("warn", `costUsd does not limit ${id}. Give that model a price.`);
}

/** It sends nothing, because a receiver would act on it. */
async function checkNotify({ name, notify = [], worker, store }: AgentConfig, config: Config, report: Report) {
  if (!notify.length) return;
  for (const { url, on } of notify) report("ok", `${new URL(url).host} is told of ${on.join(", ")}`);
  if (worker === false) report("warn", "worker is false, so notices wait until belay worker sends them.");
  if (isStoreMissing({ store })) return;
  const opened = await openStore(store, { logger: plainLogger(config, (text) => report("warn", text)) });
  const [last] = await listUndelivered(opened, name, { limit: 1 }).finally(() => opened.close());
  if (!last) return;
  const day = new Date(last.gaveUpAt).toISOString().slice(0, 10);
  report("warn", `a notice was given up on ${day}: ${last.error}. agent.undelivered() lists them all.`);
}

/** Reads the agent's definition as a turn would, and starts each MCP server. */
async function checkWorkspace({ name, workspace, project, skills, mcp }: AgentConfig, config: Config, report: Report) {
  const logger = plainLogger({ ...config, logLevel: "warn" }, (text) => report("warn", text.replace(/^warning: /, "")));
  const inert = { model: "fake:fake", store: "memory", worker: false, mcp: false };
  const agent = await createHarnessAgent({ ...inert, name, workspace, project, skills, logger });
  try {
    await agent.inspect();
    report("ok", workspace);
    if (mcp === false) return;
    const room = agent.workspace();
    const from = { project: room.project, warn: (_: unknown, text: string) => report("fail", text, "mcp") };
    for (const probe of await probeMcp(room.shared, mcp === true ? {} : mcp, from)) {
      if (probe.ok && probe.isPerUser) report("ok", `${probe.server} connects as each user, and was not tried`, "mcp");
      else if (probe.ok) report("ok", `${probe.server} offers ${probe.tools.length} tools`, "mcp");
      else {
        const cause = probe.error.replace(/\.$/, "");
        report("fail", `${probe.server}: ${cause}. Fix its entry, or set "disabled": true there.`, "mcp");
      }
    }
  } finally {
    await agent.close();
  }
}

async function checkOpenApi({ openApi }: AgentConfig, report: Report) {
  if (typeof openApi !== "object") return;
  for (const { status, detail } of await probeOpenApi(openApi)) report(status, detail);
}

export async function doctor(invocation: Invocation): Promise<number> {
  const findings: Finding[] = [];
  const json = invocation.switches.has("json");
  const add = (finding: Finding) => {
    findings.push(finding);
    if (!json) print(`${finding.status.padEnd(4)}  ${finding.check}: ${finding.detail.replaceAll("\n", "\n      ")}`);
  };

  const whole = await loadConfig(invocation, "serve").catch((error) => {
    if (!hasCode(error, "invalid_config")) throw error;
    return void add({ status: "fail", check: "config", detail: error.message });
  });
  if (whole)
    add({ status: "ok", check: "config", detail: whole.file ?? "there is no belay.yaml, so the defaults hold" });
  for (const detail of whole?.notices ?? []) add({ status: "warn", check: "config", detail });
  try {
    const format = otlpFormat(process.env);
    if (format) add({ status: "ok", check: "traces", detail: `belay serve exports by OTLP, as ${format}` });
  } catch (error) {
    add({ status: "warn", check: "traces", detail: messageOf(error) });
  }
  // A missing key or a broken module need not hide the other checks.
  const config = whole ?? (await loadConfig(invocation, "move").catch(() => undefined));

  for (const agent of config?.agents ?? []) {
    const checks: Record<string, (report: Report) => Promise<unknown>> = {
      model: async (report) => whole && checkModels(agent, invocation.switches.has("online"), report),
      embedding: async (report) => whole && checkEmbedding(agent, invocation.switches.has("online"), report),
      store: (report) => checkStore(agent, config!, report),
      sandbox: (report) => checkSandbox(agent, config!, invocation.switches.has("online"), report),
      approvals: async (report) => whole && checkApprovers(agent, whole, report),
      clock: (report) => checkClock(agent, report),
      quota: async (report) => whole && checkQuota(agent, report),
      notify: async (report) => whole && checkNotify(agent, config!, report),
      credentials: async (report) =>
        whole &&
        checkCredentials(
          agent,
          plainLogger(whole, (text) => report("warn", text)),
          report,
        ),
      workspace: (report) => checkWorkspace(agent, config!, report),
      openApi: (report) => checkOpenApi(agent, report),
    };
    for (const [name, run] of Object.entries(checks)) {
      const report: Report = (status, detail, check = name) =>
        add({ status, check: `${agent.name} ${check}`, detail: config!.redact(detail) });
      await run(report).catch((error) => report("fail", messageOf(error)));
    }
  }
  for (const [name, settings] of Object.entries(whole?.channels ?? {})) {
    const { checkChannel } = await import("../doctor/channels.ts");
    const report: Report = (status, detail) => add({ status, check: `channel ${name}`, detail: whole!.redact(detail) });
    const logger = plainLogger(whole!, (text) => report("warn", text));
    await checkChannel(name, settings, whole!, logger, report).catch((error) => report("fail", messageOf(error)));
  }
  if (json) print(JSON.stringify(findings));
  return findings.some(({ status }) => status === "fail") ? EXIT.failed : EXIT.done;
}
