import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";

/** `true` for every private address; or the host names, addresses and CIDR ranges that may be private. */
export type AllowPrivate = boolean | string[];

export type Resolve = (host: string) => Promise<LookupAddress[]>;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export function isPublicAddress(address: string): boolean {
  const ip = ipaddr.process(address);
  if (ip.kind() === "ipv4") return ip.range() === "unicast";
  // NAT64 leads to the IPv4 address in its last four bytes.
  if (ip.range() === "rfc6052") return isPublicAddress(ip.toByteArray().slice(12).join("."));
  return ip.range() === "unicast" && ip.match(GLOBAL_IPV6);
}

function covers(entry: string, address: string): boolean {
  const ip = ipaddr.process(address);
  if (ipaddr.isValid(entry)) return ipaddr.process(entry).toString() === ip.toString();
  if (!ipaddr.isValidCIDR(entry)) return false;
  const range = ipaddr.parseCIDR(entry);
  return range[0].kind() === ip.kind() && ip.match(range);
}

/** The addresses of `url`, all of them allowed. Connect to these alone: a second lookup could answer otherwise. */
export async function resolveAllowedAddresses(
  url: URL,
  allow: AllowPrivate,
  resolve: Resolve = (host) => lookup(host, { all: true }),
): Promise<LookupAddress[]> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const literal = ipaddr.isValid(host) && [{ address: host, family: host.includes(":") ? 6 : 4 }];
  const addresses = literal || (await resolve(host));
  const entries = Array.isArray(allow) ? allow : [];
  if (allow === true || entries.some((entry) => entry.toLowerCase() === host)) return addresses;
  if (addresses.every(({ address }) => isPublicAddress(address) || entries.some((entry) => covers(entry, address)))) {
    return addresses;
  }
  throw new Error(`${host} is a private address, which is not fetched unless the option web.allowPrivate allows it.`);
}
