import { BlockList, isIP } from "node:net";
import { ModelError } from "../../core/model.ts";
import type { Env } from "../endpoint.ts";

const either = (env: Env, name: string) => env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;

/** The proxy that the environment names for `target`, if any. */
export function proxyFor(target: URL, env: Env): URL | undefined {
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = either(env, variable);
  if (!value || bypasses(target, either(env, "NO_PROXY") ?? "")) return undefined;
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new ModelError("fatal", `${variable} must be an http or https URL, such as http://127.0.0.1:7890.`);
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

function inRange(host: string, cidr: string): boolean {
  const [network = "", bits = ""] = cidr.split("/");
  const version = isIP(network);
  if (!version || version !== isIP(host) || !/^\d+$/.test(bits) || +bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
