import { BelayError } from "../core/errors.ts";

/** A proxy on another machine would reach its own loopback, not ours. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

// Unlike an import, this costs nothing at start-up.
const net = () => process.getBuiltinModule("node:net");

const readVariable = (name: string) => process.env[name.toLowerCase()]?.trim() || process.env[name]?.trim() || "";

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for `target`. Rejects if it is not usable. */
export async function proxyFor(target: URL): Promise<URL | undefined> {
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = readVariable(variable);
  if (!value || LOOPBACK.test(target.hostname) || isAddressExempt(target.hostname)) return undefined;
  const { getProxyForUrl } = await import("proxy-from-env");
  const port = target.port && `:${target.port}`;
  if (namesOf(target.hostname).some((name) => !getProxyForUrl(`${target.protocol}//${name}${port}`))) return undefined;
  // The library would give a bare host:port the target's scheme, but such proxies speak plain HTTP.
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new BelayError("invalid_config", `${variable} must be an http or https URL, such as http://127.0.0.1:7890.`);
}

/** The names to look up in NO_PROXY, so that `corp.test` and `.corp.test` both cover that host and its subdomains. */
function namesOf(hostname: string): string[] {
  if (hostname.startsWith("[") || net().isIP(hostname)) return [hostname];
  const labels = hostname.replace(/\.$/, "").split(".");
  const domains = labels.map((_, index) => labels.slice(index).join("."));
  return [`.${domains[0]}`, ...domains];
}

/** Whether NO_PROXY has this address, or a range with it. The library knows no ranges, and no IPv6 without brackets. */
function isAddressExempt(hostname: string): boolean {
  const { BlockList, isIP } = net();
  const host = hostname.replace(/^\[|\]$/g, "");
  const version = isIP(host);
  if (!version) return false;
  const [family, bits] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const exempt = new BlockList();
  for (const entry of readVariable("NO_PROXY").split(/[\s,]+/)) {
    const [network = "", prefix = String(bits)] = entry.split("/");
    const isRange = isIP(network) === version && /^\d+$/.test(prefix) && Number(prefix) <= bits;
    if (isRange) exempt.addSubnet(network, Number(prefix), family);
  }
  return exempt.check(host, family);
}
