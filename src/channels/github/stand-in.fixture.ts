// GitHub's REST API and webhooks, on loopback.
import { createHmac, randomUUID } from "node:crypto";
import { postEvent, serve, show } from "../shared/webhook-stand-in.fixture.ts";
import type { Said, StandIn } from "../stand-in.fixture.ts";

const TOKEN = "github_pat_right";
const SECRET = "github-webhook-secret";
const REPOSITORY = { id: 5, full_name: "port/ships", clone_url: "https://github.test/port/ships.git" };

export async function startGitHub() {
  const files = new Map<string, Buffer>();
  const requests: { path: string; hasToken: boolean }[] = [];
  let count = 9000;

  async function answer(request: Request): Promise<Response> {
    const { pathname: path, searchParams } = new URL(request.url);
    requests.push({ path, hasToken: request.headers.has("authorization") });
    if (standIn.outage) return standIn.nextAnswer();
    if (path.startsWith("/signed/")) return new Response(files.get(path.slice("/signed".length)));
    if (!request.headers.has("user-agent")) return new Response("Request forbidden", { status: 403 });
    if (request.headers.get("authorization") !== `Bearer ${TOKEN}`) {
      return Response.json({ message: "Bad credentials" }, { status: 401 });
    }
    if (path === "/user") return Response.json({ login: "desk-bot", type: "User" });
    if (files.has(path)) return Response.redirect(`${api.url}/signed${path}`);
    if (path === "/user-attachments/assets" && searchParams.get("repository_id") === String(REPOSITORY.id)) {
      const asset = `${path}/${randomUUID()}`;
      files.set(asset, Buffer.from(await request.arrayBuffer()));
      return Response.json({ url: api.url + asset }, { status: 201 });
    }
    const [, issue, pull] =
      path.match(/^\/repos\/port\/ships\/(?:issues\/(\d+)\/comments|pulls\/(\d+)\/comments\/\d+\/replies)$/) ?? [];
    if (!issue && !pull) return Response.json({ message: "Not Found" }, { status: 404 });
    const { body } = await request.json();
    if (body.length > 65_536) return Response.json({ message: "Validation Failed" }, { status: 422 });
    const [, name, asset] = body.match(/^!\[(.*)\]\(.*(\/user-attachments\/.*)\)/) ?? [];
    const text = body.replace(/\s*<!--.*-->$/, "");
    const message = { to: issue ?? pull, text, ...(name && { file: { name, data: files.get(asset) } }) };
    return show(standIn, message, Response.json({ id: ++count }, { status: 201 }));
  }
  const api = await serve(answer);

  function send(name: string, payload: object, { secret = SECRET, asForm = false } = {}) {
    const json = JSON.stringify({ repository: REPOSITORY, ...payload }, null, 1);
    const body = asForm ? String(new URLSearchParams({ payload: json })) : json;
    return postEvent(standIn, body, {
      "x-github-event": name,
      "x-github-delivery": randomUUID(),
      ...(asForm && { "content-type": "application/x-www-form-urlencoded" }),
      ...(secret && { "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` }),
    });
  }

  function attach({ name, data }: NonNullable<Said["file"]>): string {
    const isImage = name.endsWith(".png");
    const path = `/user-attachments/${isImage ? `assets/${randomUUID()}` : `files/${++count}/${name}`}`;
    files.set(path, data);
    return isImage ? `<img width="20" alt="Image" src="${api.url}${path}" />` : `[${name}](${api.url}${path})`;
  }

  function comment({ from, text, group = "1", mentionsBot = true, bot, quote, file }: Said) {
    const user = { login: bot === "self" ? "desk-bot" : from, type: bot === "other" ? "Bot" : "User" };
    const body = [quote && `> ${quote}`, mentionsBot ? `@desk-bot ${text}` : text, file && attach(file)];
    return {
      action: "created",
      issue: { id: Number(group), number: Number(group), title: "Sailings", body: "When do they leave?", user },
      comment: { id: ++count, body: body.filter(Boolean).join("\r\n\r\n"), user },
    };
  }

  const settings = { kind: "github", token: TOKEN, secret: SECRET, baseURL: api.url };
  const standIn: StandIn & { outage?: () => Response } = {
    settings,
    refusedSettings: { ...settings, token: "github_pat_wrong" },
    shown: [],
    drafts: [],
    message(said) {
      const event = comment(said);
      return async () => (await send("issue_comment", event)) === 200;
    },
    unknownEvent: () => async () => (await send("star", { action: "created" })) === 200,
    forge: (said) => Promise.all(["wrong", ""].map((secret) => send("issue_comment", comment(said), { secret }))),
    close: api.close,
  };
  return Object.assign(standIn, { send, comment, requests });
}
