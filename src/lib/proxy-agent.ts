import { proxyFor } from "./proxy.ts";

type ProxyAgent =
  import("https-proxy-agent").HttpsProxyAgent<string> | import("http-proxy-agent").HttpProxyAgent<string>;

/** An agent for one request to `target`, if the environment names a proxy for it. */
export async function proxyAgentFor(target: URL): Promise<ProxyAgent | undefined> {
  // A proxy elsewhere would reach its own loopback, not this machine's.
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(target.hostname)) return undefined;
  const proxy = proxyFor(target);
  if (!proxy) return undefined;
  if (target.protocol === "https:") return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
}
