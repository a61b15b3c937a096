import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { afterEach, expect, test, vi } from "vitest";
import { pdf } from "../../../test/documents.ts";
import { listen } from "../../../test/mock-provider.ts";
import { decodePage } from "./charset.ts";
import { download, MAX_BYTES } from "./download.ts";
import { web, webSettings } from "./index.ts";

const signal = new AbortController().signal;
const run = (settings, name, args) =>
  web(settings)
    .tools.find((tool) => tool.name === name)
    .run(args, { signal });
const fetched = (url, offset) => run({ allowPrivate: true }, "web_fetch", { url, offset });
const serving = async (body, headers = { "content-type": "text/html" }, status = 200) =>
  (await listen((_, response) => response.writeHead(status, headers).end(body))).url;
const loopback = async () => [{ address: "127.0.0.1", family: 4 }];

afterEach(() => vi.unstubAllEnvs());

test("a page becomes Markdown, without its scripts and menus", async () => {
  const url = await serving(`<!doctype html><head><title>Tides</title><script>track()</script><body>
    <nav><a href="/login">Sign in</a></nav><article><h2>Today</h2>${"<p>High water is at noon, and ships may enter.</p>".repeat(40)}
    <p>See <a href="/rates">max_rate</a>.</p><pre><code class="language-sh">tide --all\n  now</code></pre>
    <table><tr><th>Port</th><th>Note</th><th>Depth</th></tr><tr><td>CNSHA</td><td></td><td>12</td></tr></table></article>`);
  const text = await fetched(url);
  expect(text).toMatch(/^# Tides\n[\s\S]*## Today/);
  expect(text).toContain(`[max_rate](${url}/rates)`);
  expect(text).toContain("```sh\ntide --all\n  now\n```");
  expect(text).toContain("| Port | Note | Depth |\n| --- | --- | --- |\n| CNSHA |  | 12 |");
  expect(text).not.toMatch(/track|Sign in/);
});

test("a page too deep to parse still gives its text", async () => {
  const url = await serving(`<script>track()</script>${"<div>".repeat(20_000)}Open today.`);
  expect(await fetched(url)).toBe("Open today.");
});

test.each([
  ["gbk", "text/html; charset=GB2312", "", "上海港"],
  ["gb18030", "text/html; charset=GB2312", "", "上海港🚢"],
  ["gbk", "text/html; charset=iso-8859-1", '<meta charset="gbk">', "上海港"],
  ["gbk", "text/html; charset=utf-8", "", "上海港"],
  ["gbk", "text/html", "", "上海港"],
  ["big5", "text/html", '<meta http-equiv="Content-Type" content="text/html; charset=big5">', "高雄港"],
  ["shift_jis", "text/xml", '<?xml version="1.0" encoding="Shift_JIS"?>', "横浜の港"],
  ["euc-kr", "text/html; charset=euc-kr", "", "부산항"],
  ["windows-1251", "text/html", '<meta charset="windows-1251">', "Порт"],
  ["utf-8", "text/html; charset=gbk", "", "上海港"],
  ["utf-16", "text/plain; charset=nonsense", "", "上海港"],
  ["utf-8", "text/html; charset=iso-8859-1", "", "上海港"],
  ["windows-1252", "text/html; charset=iso-8859-1", "", "Müller 5 €"],
])("%s sent as %s is decoded", async (encoding, type, head, text) => {
  expect(await decodePage(iconv.encode(head + text, encoding), type)).toBe(head + text);
});

test("a page in ISO-2022-JP is decoded, though its bytes are valid UTF-8", async () => {
  expect(await decodePage(Buffer.from("\x1b$BEl5~\x1b(B"), "text/html; charset=ISO-2022-JP")).toBe("東京");
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("%s is unpacked", async (coding, pack) => {
  const url = await serving(pack('{"depth":12}'), { "content-type": "application/json", "content-encoding": coding });
  expect(await fetched(url)).toBe('{"depth":12}');
});

test("the size limit counts unpacked bytes, and long text comes in pages", async () => {
  const url = await serving(gzipSync("line\n".repeat(MAX_BYTES)), {
    "content-type": "text/plain",
    "content-encoding": "gzip",
  });
  const first = await fetched(url);
  expect(first.length).toBeLessThan(25_000);
  expect(first).toMatch(/call again with offset 24000\]\n\n\[Only the first 5 MB/);
  expect(await fetched(url, MAX_BYTES - 5)).toMatch(/^line\n\n\n\[Only/);
});

test("a document is read whole, even past the limit of a page, and whatever its type is said to be", async () => {
  const padded = Buffer.concat([pdf([[["Rates", 72, 700]]]), Buffer.alloc(MAX_BYTES, "\n")]);
  expect(await fetched(await serving(padded, { "content-type": "text/html" }))).toBe("## Page 1\n\nRates");
});

test("an image is shown; other binary files and failures are errors", async () => {
  expect(await fetched(await serving("PNG", { "content-type": "image/png" }))).toEqual([
    { type: "image", url: "data:image/png;base64,UE5H" },
  ]);
  await expect(fetched(await serving("%PDF", { "content-type": "application/pdf" }))).rejects.toThrow(
    /application\/pdf/,
  );
  await expect(fetched(await serving("\0\0\x01", {}))).rejects.toThrow(/binary data/);
  await expect(fetched(await serving("No such port.", {}, 404))).rejects.toThrow(/404 Not Found.\nNo such port/);
  await expect(fetched(await serving("", { location: "/" }, 302))).rejects.toThrow(/more than 10 times/);
  await expect(fetched(await serving("", { location: "data:,x" }, 302))).rejects.toThrow(/Only http/);
  await expect(fetched("not a url")).rejects.toThrow(/not a URL/);
});

test("a body that never ends meets the time limit", async () => {
  const { url } = await listen((_, response) => response.write("."));
  await expect(download(new URL(url), { allowPrivate: true, signal, timeoutMs: 50 })).rejects.toThrow(/took more than/);
});

test("no request reaches a private address, by name or by redirect", async () => {
  const reached = vi.fn((_, response) => response.end("inside"));
  const inside = (await listen(reached)).url;
  const byName = inside.replace("127.0.0.1", "localhost");
  for (const url of [inside, byName]) await expect(run({}, "web_fetch", { url })).rejects.toThrow(/private address/);
  const door = (await serving("", { location: inside }, 302)).replace("127.0.0.1", "localhost");
  await expect(run({ allowPrivate: ["localhost"] }, "web_fetch", { url: door })).rejects.toThrow(
    /127.0.0.1 is a private/,
  );
  expect(reached).not.toHaveBeenCalled();
  expect(await fetched(door)).toBe(`Redirected to ${inside}/\n\ninside`);
});

test("the connection goes to the address that was checked, with no second lookup", async () => {
  vi.stubEnv("no_proxy", "*");
  const { port } = new URL((await listen((request, response) => response.end(request.headers.host))).url);
  const resolve = vi.fn(loopback);
  const got = await download(new URL(`http://wiki.test:${port}`), { allowPrivate: ["127.0.0.1"], signal, resolve });
  expect([got.bytes.toString(), resolve.mock.calls.length]).toEqual([`wiki.test:${port}`, 1]);
});

test("a proxy is used, and is not asked for a name that is private here", async () => {
  const asked = [];
  const proxy = await listen((request, response) => response.end(String(asked.push(request.url))));
  proxy.server.on("connect", (request, socket) => {
    asked.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
  });
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, proxy.url);
  vi.stubEnv("no_proxy", "none.test");
  const unknown = () => Promise.reject({ syscall: "getaddrinfo", code: "ENOTFOUND" });
  const get = (url, resolve) => download(new URL(url), { allowPrivate: false, signal, resolve });
  await get("http://news.test/a", unknown);
  expect((await get("https://news.test/a", unknown)).status).toBe(403);
  await expect(get("http://wiki.test", loopback)).rejects.toThrow(/private/);
  await expect(get("http://wiki", unknown)).rejects.toThrow(/not found/);
  expect(asked).toEqual(["http://news.test/a", "news.test:443"]);
});

test("rules see one spelling of a URL", () => {
  const { subject } = web().tools[0];
  expect(subject({ url: " HTTPS://docs.test@Other.test.:443/a/../b#c" })).toBe("https://other.test/b");
  expect(subject({ url: "docs.test:8443/a" })).toBe("https://docs.test:8443/a");
});

test("web_search asks SearXNG, Tavily or a function", async () => {
  const seen = [];
  const { url } = await listen(async (request, response) => {
    seen.push([request.url, request.headers.authorization, Buffer.concat(await request.toArray()).toString()]);
    response.end(JSON.stringify({ results: [1, 2].map((n) => ({ title: `T${n}`, url: `u${n}`, content: "a\n b" })) }));
  });
  const search = (settings) => run({ search: settings }, "web_search", { query: "潮 & x" });
  expect(await search({ provider: "searxng", url: `${url}/sx/` })).toBe("T1\nu1\na b\n\nT2\nu2\na b");
  expect(await search({ provider: "tavily", url, apiKey: "tvly-1", maxResults: 1 })).toBe("T1\nu1\na b");
  expect(seen).toEqual([
    ["/sx/search?q=%E6%BD%AE+%26+x&format=json", undefined, ""],
    ["/search", "Bearer tvly-1", '{"query":"潮 & x","max_results":1}'],
  ]);
  expect(await search((query) => [{ url: "u", snippet: query }])).toBe("u\n潮 & x");
  await expect(
    search({ provider: "tavily", url: await serving("bad tvly-1", {}, 401), apiKey: "tvly-1" }),
  ).rejects.toThrow(/^The search service \(tavily\) answered 401. Check web.search.apiKey.$/);
  expect(web().tools.map(({ name }) => name)).toEqual(["web_fetch"]);
});

test("wrong settings are named", () => {
  vi.stubEnv("TAVILY_API_KEY", "");
  const paths = (settings) => webSettings(settings, []).map(({ path }) => path.join("."));
  expect(paths({ allowPrivate: ["10.0.0.0/8", "fd00::/8", "http://wiki"], search: "tavily" })).toEqual([
    "allowPrivate.2",
    "search.apiKey",
  ]);
  expect(paths({ search: { provider: "searxng" } })).toEqual(["search.url"]);
});
