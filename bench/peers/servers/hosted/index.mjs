// A library that has no server here is put behind the few routes of host.mjs, so that the same trials run on it.
import { join } from "node:path";
import { linesOf, post } from "../http.mjs";

export function commandOf({ contender, model, folders }) {
  const setup = { program: contender.program, model, database: join(folders.data, "sessions.db") };
  return { script: new URL("host.mjs", import.meta.url), args: [JSON.stringify(setup)], portVariable: "PORT" };
}

export const submit = (url) => post(`${url}/submit`, {}, {});

export const approve = (url) => post(`${url}/approve`, {}, {});

export async function* events(url) {
  for await (const line of linesOf(`${url}/events`, {})) yield JSON.parse(line);
}
