import { execFile } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { LIFE_MS } from "../../child.mjs";
import { environmentOf, LOOPBACK_ONLY, newHome } from "../../home.mjs";
import { INPUT } from "../../work.mjs";
import { KEY, linesOf, post } from "../http.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const headers = { authorization: `Basic ${btoa(`ana:${KEY}`)}` };
const builds = new Map();

/** `eve build`, once for each app. */
export function build(app) {
  // The build loads the agent, but calls no model.
  const env = { ...environmentOf(newHome()), MODEL_URL: "http://127.0.0.1", API_KEY: KEY };
  const args = ["--import", LOOPBACK_ONLY, pathOf("../../node_modules/eve/bin/eve.js"), "build"];
  const options = { cwd: pathOf(app), env, timeout: LIFE_MS };
  if (!builds.has(app)) builds.set(app, promisify(execFile)(process.execPath, args, options));
  return builds.get(app);
}

/** The server that `eve start` spawns, without the command's own process. */
export function commandOf({ app, model, folders }) {
  const store = join(folders.home, ".eve/.workflow-data");
  if (!existsSync(store)) {
    mkdirSync(join(folders.home, ".eve"));
    symlinkSync(folders.data, store);
  }
  const env = { MODEL_URL: model.baseURL, API_KEY: KEY, HOST: "127.0.0.1" };
  return { script: pathOf(`${app}/.output/server/index.mjs`), env, portVariable: "PORT" };
}

export const SCRIPT_ARGUMENT = "js";

export async function submit(url) {
  return (await post(`${url}/eve/v1/session`, headers, { message: INPUT })).sessionId;
}

export const approve = (url, session, interactionId) =>
  post(`${url}/eve/v1/session/${session}`, headers, { answers: [{ interactionId, optionId: "approve" }] });

export async function* events(url, session) {
  let position = 0;
  // The server ends a read after a time, and the reader goes on from its position.
  for (;;) {
    for await (const line of linesOf(`${url}/eve/v1/session/${session}/stream?startIndex=${position}`, headers)) {
      const { $eve, progress, facts = [] } = JSON.parse(line);
      if ($eve === "stream.ended") return;
      if (!$eve) position++;
      if (progress?.type === "content.delta") yield { text: progress.data.delta };
      for (const { type, data } of facts) {
        if (type === "interaction.opened") yield { request: data.interactionId };
        if (type === "turn.settled") yield { outcome: data.outcome };
      }
    }
  }
}
