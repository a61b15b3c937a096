import type { Agent, AgentOptions } from "node:http";
import { proxyFor } from "./proxy.ts";

/** An agent that reaches `target` through `proxy`. */
export async function createProxyAgent(target: URL, proxy: URL, options?: AgentOptions): Promise<Agent> {
  if (target.protocol === "https:") return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
}

/**
 * An agent for one request to `target`, if the environment names a proxy for it.
 *
 * @example
 * https.get(url, { agent: await proxyAgentFor(url) }, onResponse);
 */
export async function proxyAgentFor(target: URL): Promise<Agent | undefined> {
  const proxy = await proxyFor(target);
  return proxy && createProxyAgent(target, proxy);
}
