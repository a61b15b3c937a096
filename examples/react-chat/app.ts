import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { createReActAgent, defineTool, type Model } from "belay-harness";
import { createServer } from "belay-harness/server";
import { build } from "esbuild";
import { z } from "zod";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Booking desk</title>
<style>main { max-width: 40rem; margin: 2rem auto; font-family: system-ui } .user { text-align: right }</style>
<div id="root"></div>
<script type="module" src="/page.js"></script>`;

const book = defineTool({
  name: "book",
  description: "Book the next sailing to a port.",
  input: z.object({ port: z.string() }),
  approval: true,
  run: ({ port }) => `Booked to ${port}.`,
});

/** Serves the page and its agent from one address, on this machine only. */
export async function startApp(model: Model | string, port: number) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("page.jsx", import.meta.url))],
    bundle: true,
    format: "esm",
    jsx: "automatic",
    write: false,
  });
  const agent = await createReActAgent({ name: "desk", model, tools: [book] });
  const belay = await createServer({ agents: [agent] });

  function fetch(request: Request) {
    const { pathname } = new URL(request.url);
    if (pathname === "/") return new Response(PAGE, { headers: { "content-type": "text/html" } });
    if (pathname !== "/page.js") return belay.fetch(request);
    return new Response(outputFiles[0]?.text, { headers: { "content-type": "text/javascript" } });
  }

  return new Promise<{ url: string; close(): Promise<void> }>((resolve) => {
    const http = serve({ fetch, port, hostname: "127.0.0.1" }, (address) => {
      resolve({ url: `http://127.0.0.1:${address.port}`, close });
    });
    async function close() {
      await belay.close();
      await agent.close();
      http.close();
    }
  });
}
