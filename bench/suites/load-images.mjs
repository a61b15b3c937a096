// A server's peak memory, under a heap of 256 MB, for a session of 2,000 images and for one of 200. Each image comes
// in a turn, with memory and compaction on. Then the session is read back in every way that the API has.
import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";

const IMAGE_BYTES = 50_000;
const IMAGES_PER_TURN = 20;

function photo() {
  const jpeg = Buffer.concat([Buffer.from([255, 216, 255]), randomBytes(IMAGE_BYTES), Buffer.from([255, 217])]);
  return { type: "image", url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };
}

async function peakMegabytes(images) {
  const server = fork(new URL("../kit/photo-server.mjs", import.meta.url), { execArgv: ["--max-old-space-size=256"] });
  const [{ url, key }] = await once(server, "message");

  async function send(path, body) {
    const response = await fetch(`${url}/v1/agents/bench/sessions/photos${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${key}`, "x-user-id": "ana", "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return response;
  }

  for (let sent = 0; sent < images; sent += IMAGES_PER_TURN) {
    const input = [{ type: "text", text: "Photos." }, ...Array.from({ length: IMAGES_PER_TURN }, photo)];
    const { turnId } = await (await send("/turns", { input })).json();
    await (await send(`/turns/${turnId}?wait=true`)).json();
  }
  for (const path of ["", "/events?follow=false", "/export"]) {
    let bytes = 0;
    for await (const chunk of (await send(path)).body) bytes += chunk.length;
    if (bytes < images * IMAGE_BYTES) throw new Error(`"${path}" gave only ${bytes} bytes.`);
  }
  await (await send("/fork", { sessionId: "copy" })).json();

  server.send("peak");
  const [peak] = await once(server, "message");
  server.disconnect();
  return peak;
}

export default async function () {
  const [few, many] = [await peakMegabytes(200), await peakMegabytes(2000)];
  const detail = `${many.toFixed(0)} MB against ${few.toFixed(0)} MB`;
  return [{ name: "peak memory for 2,000 images", value: many / few, unit: "× for 200", atMost: 1.5, detail }];
}
