import type { AgentOptions } from "node:http";
import { proxyFor } from "./proxy.ts";

type ProxyAgent =
  import("https-proxy-agent").HttpsProxyAgent<string> | import("http-proxy-agent").HttpProxyAgent<string>;

/** An agent that reaches `target` through `proxy`. */
export async function createProxyAgent(target: URL, proxy: URL, options?: AgentOptions): Promise<ProxyAgent> {
  if (target.protocol === "https:") return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
}

/** An agent for one request to `target`, if the environment names a proxy for it. */
export async function proxyAgentFor(target: URL): Promise<ProxyAgent | undefined> {
  const proxy = await proxyFor(target);
  return proxy && createProxyAgent(target, proxy);
}
