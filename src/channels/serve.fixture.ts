// A server with one channel, named desk, in front of a platform's stand-in.
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, vi } from "vitest";
import { keptLog, react, said } from "../../test/agents.ts";
import type { Said, StandIn } from "./stand-in.fixture.ts";

export const eventually = <T>(probe: () => T | Promise<T>) => vi.waitFor(probe, { timeout: 30_000, interval: 10 });

/** Answers "ship 7" with "SHIP7", which reads the same in every dialect. */
export const echo = (request) =>
  `SHIP${
    said(request, "user")
      .at(-1)
      .match(/ship (\d+)/)?.[1] ?? ""
  } sails`;

export function watch(standIn: StandIn) {
  const showing = (words: string, to?: string) =>
    standIn.shown.filter((each) => each.text.includes(words) && (to === undefined || each.to === to));
  return {
    showing,
    /** Waits for the `count`th message that has these words. */
    shows: (words: string, to?: string, count = 1) =>
      eventually(() => {
        const found = showing(words, to)[count - 1];
        if (!found)
          throw new Error(`${words} is not shown. These are: ${JSON.stringify(standIn.shown).slice(0, 2000)}`);
        return found;
      }),
    /** Delivers a message, and expects its acknowledgement. Returns a function that delivers it again. */
    async say(message: Said) {
      const deliver = standIn.message(message);
      expect(await deliver()).toBe(true);
      return async () => expect(await deliver()).toBe(true);
    },
  };
}

/** `options` are the agent's, but for `script`, which is its model's, and `channel`, which has the channel's settings. */
export async function serveChannel(standIn: StandIn, { script = echo, channel = {}, create = react, ...options } = {}) {
  const model = options.model ?? scriptedModel(script);
  const log = keptLog();
  const agent = await create({ model, logger: log, ...options });
  const desk = { agent: agent.name, allow: "*", ...standIn.settings, ...channel };
  const server = await createServer({
    agents: [agent],
    channels: { desk },
    logger: log,
    console: false,
    metrics: false,
  });
  onTestFinished(() => server.close({ drainMs: 0 }));
  const { url } = await server.listen({ port: 0 });
  standIn.webhookUrl = `${url}/v1/channels/desk`;
  return { agent, server, model, log, url, ...watch(standIn) };
}

/** Starts a stand-in that is closed after the test. */
export async function started<T extends StandIn>(starting: Promise<T>): Promise<T> {
  const standIn = await starting;
  onTestFinished(() => standIn.close());
  return standIn;
}
