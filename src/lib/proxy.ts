import { BelayError } from "../core/errors.ts";

type Env = Record<string, string | undefined>;

const either = (env: Env, name: string) => env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;

/** The URL of the proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for `target`. Throws if it is not usable. */
export function proxyFor(target: URL, env: Env = process.env): string | undefined {
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = either(env, variable);
  if (!value || bypasses(target, either(env, "NO_PROXY") ?? "")) return undefined;
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return address;
  throw new BelayError("invalid_config", `${variable} must be an http or https URL, such as http://127.0.0.1:7890.`);
}

function bypasses(target: URL, list: string): boolean {
  const host = target.hostname.replace(/^\[|\]$|\.$/g, "");
  const port = target.port || (target.protocol === "https:" ? "443" : "80");
  const matches = (entry: string) => {
    if (entry.includes("/")) return inRange(host, entry);
    const [, name = entry, only = port] = entry.match(/^\[(.+)\](?::(\d+))?$/) ?? entry.match(/^([^:]+):(\d+)$/) ?? [];
    const domain = name.replace(/^\*?\./, "");
    return only === port && (domain === "*" || host === domain || host.endsWith(`.${domain}`));
  };
  return (list.toLowerCase().match(/[^\s,]+/g) ?? []).some(matches);
}

/** Whether `host` is an IPv4 address in a range such as 10.0.0.0/8. */
function inRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const prefixOf = (address: string) =>
    /^\d+(\.\d+){3}$/.test(address)
      ? Math.floor(address.split(".").reduce((sum, byte) => sum * 256 + Number(byte), 0) / 2 ** (32 - Number(bits)))
      : Number.NaN;
  return prefixOf(host) === prefixOf(network);
}
