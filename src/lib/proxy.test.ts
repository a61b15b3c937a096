import { afterEach, expect, test, vi } from "vitest";
import { proxyFor } from "./proxy.ts";

const P = "http://proxy.test:3128";

afterEach(() => vi.unstubAllEnvs());

function choose(url, env) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return proxyFor(new URL(url));
}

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
  ["https://a.b.api.test./", { HTTPS_PROXY: P, NO_PROXY: "api.test" }, undefined],
  ["https://api.test/", { HTTPS_PROXY: P, NO_PROXY: "other,*" }, undefined],
  ["https://api.test/", { ALL_PROXY: "socks5://proxy.test" }, undefined],
  ["http://localhost:11434/", { HTTP_PROXY: P }, undefined],
  ["http://127.0.0.1:8000/", { HTTP_PROXY: P }, undefined],
  ["http://[::1]:8000/", { HTTP_PROXY: P }, undefined],
  ["http://[fd00::1]:8000/", { HTTP_PROXY: P, NO_PROXY: "localhost,fd00::1" }, undefined],
  ["http://10.2.3.4:8000/", { HTTP_PROXY: P, NO_PROXY: "10.2.3.4:8000" }, undefined],
  ["http://10.2.3.4/", { HTTP_PROXY: P, NO_PROXY: "10.0.0.0/99,10.0.0.0/" }, P],
  ["http://10.2.3.4/", { HTTP_PROXY: P, NO_PROXY: "10.0.0.0/8" }, undefined],
  ["http://11.2.3.4/", { HTTP_PROXY: P, NO_PROXY: "10.0.0.0/8" }, P],
])("%s with %j goes through %s", async (url, env, proxy) => {
  expect((await choose(url, env))?.origin).toBe(proxy);
});

test("a proxy that cannot be used is named by its variable, without its password", async () => {
  const chosen = choose("https://api.test/", { HTTPS_PROXY: "socks5://u:hunter2@proxy.test" });
  await expect(chosen).rejects.toThrow(/^HTTPS_PROXY must be (?!.*hunter2)/);
});
