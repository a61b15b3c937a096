import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { extname, join, sep } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".ico": "image/x-icon",
  ".woff2": "font/woff2",
};

const NO_CONSOLE_PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Belay</title>
<h1>Belay is running</h1>
<p>This copy has no console. Build it with <code>npm run build</code>.
The API is described in <a href="openapi.json">openapi.json</a>.</p></html>
`;

interface Asset {
  type: string;
  plain: Buffer;
  gzipped: Buffer;
  etag: string;
}

async function assetOf(name: string, plain: Buffer): Promise<Asset> {
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url").slice(0, 22)}"`;
  return { type: MEDIA_TYPES[extname(name)]!, plain, gzipped: await promisify(gzip)(plain, { level: 9 }), etag };
}

/** The files by URL path. Requests are served from this map, so a caller's path never reaches the disk. */
async function loadAssets(folder: string): Promise<Map<string, Asset>> {
  const assets = new Map<string, Asset>();
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const bytes = MEDIA_TYPES[extname(name)] && (await readFile(join(folder, name)).catch(() => undefined));
    if (bytes) assets.set(`/${name.replaceAll(sep, "/")}`, await assetOf(name, bytes));
  }
  assets.set("/", assets.get("/index.html") ?? (await assetOf("index.html", Buffer.from(NO_CONSOLE_PAGE))));
  return assets;
}

/** Serves the console built in `folder`, which is read on first use. It gives `undefined` for any other path. */
export function consoleFiles(folder: string): (request: Request, path: string) => Promise<Response | undefined> {
  let assets: Promise<Map<string, Asset>> | undefined;

  return async (request, path) => {
    assets ??= loadAssets(folder);
    const asset = (await assets).get(path);
    if (!asset) return undefined;
    const headers = {
      "content-type": asset.type,
      "content-security-policy": CONTENT_SECURITY_POLICY,
      "referrer-policy": "no-referrer",
      // The bundler puts a hash in every name under assets/.
      "cache-control": path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache",
      etag: asset.etag,
      vary: "Accept-Encoding",
    };
    if (request.headers.get("if-none-match") === asset.etag) return new Response(null, { status: 304, headers });
    return /\bgzip\b(?!;\s*q=0(\.0*)?(,|$))/.test(request.headers.get("accept-encoding") ?? "")
      ? new Response(asset.gzipped, { headers: { ...headers, "content-encoding": "gzip" } })
      : new Response(asset.plain, { headers });
  };
}
