// A sample holds times and addresses. These make them mean the same on any day and any machine.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import pg from "pg";

/** Sets back the clock of a PostgreSQL store. Returns the function that undoes it. */
export async function turnStoreClockBack(url, ms) {
  async function query(sql) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }
  const [{ original }] = await query("SELECT pg_get_functiondef('belay.clock'::regproc) AS original");
  await query(`CREATE OR REPLACE FUNCTION belay.clock() RETURNS float8 LANGUAGE sql
    AS $$ SELECT floor(date_part('epoch', clock_timestamp()) * 1000) - ${ms} $$`);
  return () => query(original);
}

/**
 * Sends this process's https requests to a server on loopback, where `answer({ url, headers, body })` gives their
 * status and JSON. Returns the function that undoes it.
 */
export async function answerHttps(answer) {
  const server = http.createServer(async (request, response) => {
    const { url, headers } = request;
    const { status = 200, json = {} } = answer({ url: url.slice(1), headers, body: await text(request) });
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { request } = https;
  https.request = (url, options, onResponse) =>
    http.request(`http://127.0.0.1:${server.address().port}/${url}`, { ...options, agent: false }, onResponse);
  return () => {
    https.request = request;
    server.close();
  };
}
