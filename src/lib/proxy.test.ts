import { expect, test } from "vitest";
import { proxyFor } from "./proxy.ts";

const P = "http://proxy.test:3128";

test.each([
  ["https://api.test/", { HTTPS_PROXY: P }, P],
  ["https://api.test/", { https_proxy: "proxy.test:3128" }, P],
  ["https://api.test/", { HTTP_PROXY: P, HTTPS_PROXY: " " }, undefined],
  ["http://api.test/", { http_proxy: P }, P],
  ["https://a.api.test/", { HTTPS_PROXY: P, no_proxy: "other, .API.test" }, undefined],
  ["https://api.test/", { HTTPS_PROXY: P, NO_PROXY: "*.api.test" }, undefined],
  ["https://myapi.test/", { HTTPS_PROXY: P, NO_PROXY: "api.test" }, P],
  ["https://api.test/", { HTTPS_PROXY: P, NO_PROXY: "api.test:443" }, undefined],
  ["https://api.test:8443/", { HTTPS_PROXY: P, NO_PROXY: "api.test:443" }, P],
  ["https://api.test/", { HTTPS_PROXY: P, NO_PROXY: "*" }, undefined],
  ["http://[::1]:8000/", { HTTP_PROXY: P, NO_PROXY: "localhost,::1" }, undefined],
  ["http://10.2.3.4/", { HTTP_PROXY: P, NO_PROXY: "10.0.0.0/8" }, undefined],
  ["http://11.2.3.4/", { HTTP_PROXY: P, NO_PROXY: "10.0.0.0/8" }, P],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)).toBe(proxy);
});

test("a proxy that cannot be used is named by its variable, without its password", () => {
  const choose = () => proxyFor(new URL("https://api.test/"), { HTTPS_PROXY: "socks5://u:hunter2@proxy.test" });
  expect(choose).toThrow(/^HTTPS_PROXY must be (?!.*hunter2)/);
});
