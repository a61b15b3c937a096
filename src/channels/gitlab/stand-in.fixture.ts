// GitLab's REST API and webhooks, on loopback.
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { postEvent, serve, show } from "../shared/webhook-stand-in.fixture.ts";
import type { Said, StandIn } from "../stand-in.fixture.ts";

const TOKEN = "glpat-right-token";
const SIGNING_KEY = Buffer.alloc(32, 7);
const PROJECT = { id: 5, path_with_namespace: "port/ships", git_http_url: "https://gitlab.test/port/ships.git" };

export async function startGitLab(mode: "secret token" | "signing token" = "secret token") {
  const secret = mode === "secret token" ? "gitlab-webhook-secret" : `whsec_${SIGNING_KEY.toString("base64")}`;
  const files = new Map<string, Buffer>();
  const notes: { path: string; internal?: boolean }[] = [];
  let count = 9000;

  function upload({ name, data }: NonNullable<Said["file"]>): string {
    const path = `/uploads/${randomBytes(16).toString("hex")}/${name}`;
    files.set(path, data);
    return `${name.endsWith(".png") ? "!" : ""}[${name}](${path})`;
  }

  async function answer(request: Request): Promise<Response> {
    if (request.headers.get("private-token") !== TOKEN) {
      return Response.json({ message: "401 Unauthorized" }, { status: 401 });
    }
    const whole = decodeURIComponent(new URL(request.url).pathname);
    if (whole === "/api/v4/user") return Response.json({ username: "desk-bot" });
    const path = whole.match(/^\/api\/v4\/projects\/5(\/.*)/)?.[1] ?? "";
    if (files.has(path)) return new Response(files.get(path));
    if (path === "/uploads") {
      const file = (await request.formData()).get("file") as File;
      const markdown = upload({ name: file.name, data: Buffer.from(await file.arrayBuffer()) });
      return Response.json({ markdown }, { status: 201 });
    }
    const [, to] = path.match(/^\/(?:issues|merge_requests)\/(\d+)\/(?:discussions\/\w+\/)?notes$/) ?? [];
    if (!to) return Response.json({ message: "404 Not found" }, { status: 404 });
    const { body, internal } = await request.json();
    if (body.length > 1_000_000) return Response.json({ message: "400 Bad request" }, { status: 400 });
    notes.push({ path, internal });
    const [, name, link] = body.match(/^!?\[(.*)\]\((\/uploads\/.*)\)/) ?? [];
    const text = body.replace(/\s*<!--.*-->$/, "");
    const message = { to, text, ...(name && { file: { name, data: files.get(link) } }) };
    return show(standIn, message, Response.json({ id: ++count }, { status: 201 }));
  }
  const api = await serve(answer);

  function sign(body: string, key = SIGNING_KEY, at = Date.now()) {
    const [id, time] = [randomUUID(), String(Math.floor(at / 1000))];
    const signature = createHmac("sha256", key).update(`${id}.${time}.${body}`).digest("base64");
    return { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": `v1,${signature}` };
  }

  const bodyOf = (event: object) => JSON.stringify({ project: PROJECT, user: { username: "ana" }, ...event });

  function send(event: object) {
    const body = bodyOf(event);
    return postEvent(standIn, body, mode === "secret token" ? { "x-gitlab-token": secret } : sign(body));
  }

  function note({ from, text, group = "1", mentionsBot = true, bot, quote, file }: Said) {
    const body = [quote && `> ${quote}`, mentionsBot ? `@desk-bot ${text}` : text, file && upload(file)];
    const attributes = { id: ++count, note: body.filter(Boolean).join("\n\n"), type: null, action: "create" };
    return {
      object_kind: "note",
      user: { username: bot === "self" ? "desk-bot" : bot ? "project_5_bot_1a2b" : from, name: `Person ${from}` },
      object_attributes: { ...attributes, discussion_id: `d${count}`, system: false },
      issue: { id: Number(group), iid: Number(group), title: "Sailings", description: "When do they leave?" },
    };
  }

  const settings = { kind: "gitlab", token: TOKEN, secret, baseURL: api.url };
  const standIn: StandIn = {
    settings,
    refusedSettings: { ...settings, token: "glpat-wrong-token" },
    shown: [],
    drafts: [],
    message(said) {
      const event = note(said);
      return async () => (await send(event)) === 200;
    },
    unknownEvent: () => async () => (await send({ object_kind: "push", ref: "refs/heads/main" })) === 200,
    forge(said) {
      const body = bodyOf(note(said));
      const stale = sign(body, SIGNING_KEY, Date.now() - 3_600_000);
      const forged = [{}, { "x-gitlab-token": "wrong" }, sign(body, Buffer.alloc(32)), stale];
      return Promise.all(forged.map((headers) => postEvent(standIn, body, headers)));
    },
    close: api.close,
  };
  return Object.assign(standIn, { send, note, notes });
}
