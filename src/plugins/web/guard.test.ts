import { expect, test } from "vitest";
import { isPublicAddress, resolveAllowedAddresses } from "./guard.ts";

// Nothing here opens a socket or looks up a name.
const answers =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: 4 }));

test.each(
  `0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
  :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fec0::1`.split(/\s+/),
)("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

test.each(["93.184.215.14", "172.32.0.1", "2606:4700::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"])(
  "%s is public",
  (address) => expect(isPublicAddress(address)).toBe(true),
);

test.each(["2130706433", "0x7f.1", "017700000001", "127.1", "[::ffff:7f00:1]", "a.test@127.0.0.1"])(
  "the spelling %s is refused",
  (host) =>
    expect(resolveAllowedAddresses(new URL(`http://${host}/`), false, answers())).rejects.toThrow(/allowPrivate/),
);

test("one private address among a name's refuses it, unless it is listed", async () => {
  const vet = (allow) =>
    resolveAllowedAddresses(new URL("http://wiki.test"), allow, answers("93.184.215.14", "10.0.0.5"));
  for (const allow of [false, ["10.1.0.0/16", "fd00::/8", "other.test"]])
    await expect(vet(allow)).rejects.toThrow(/private/);
  for (const allow of [true, ["Wiki.test"], ["10.0.0.0/8"], ["10.0.0.5"]]) expect(await vet(allow)).toHaveLength(2);
});
