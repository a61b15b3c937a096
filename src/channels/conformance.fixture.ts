// The promises of a channel, which every adapter is held to in each of its modes.
import { fork } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, gate, harness, keptLog, PIXEL, react, said, sqliteFile, tool } from "../../test/agents.ts";
import { openStore } from "../stores/open.ts";
import { ChannelError } from "./define.ts";
import { openAdapter } from "./open-adapter.ts";
import { echo, eventually, serveChannel, started, watch } from "./serve.fixture.ts";
import type { Platform, Said, Shown, StandIn } from "./stand-in.fixture.ts";

const [ANA, BO, GROUP] = ["1001", "1002", "77"];

/** Starts a server in a process of its own. */
async function startNode(standIn: StandIn, file: string, how: { diesAt?: string; hangs?: boolean } = {}) {
  const settings = JSON.stringify({ file, channel: standIn.settings, ...how });
  const child = fork(new URL("killed-node.fixture.mjs", import.meta.url), [settings], {
    execArgv: [],
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  const stored = gate();
  child.on("message", (message: "stored" | { url: string }) => {
    if (message === "stored") stored.open();
    else standIn.webhookUrl = `${message.url}/v1/channels/desk`;
  });
  // It may kill itself before it listens, if a message is waiting.
  const [exitCode] = await Promise.race([once(child, "message"), exited]);
  if (typeof exitCode === "number") throw new Error("The server did not start. Is the package built?");
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }
  return { exited, stored: stored.opened, kill };
}

/** On some platforms, buttons follow their text as a message of their own. */
async function buttonsArrive(standIn: StandIn, message: Shown): Promise<void> {
  if (standIn.press) await eventually(() => expect(message.buttons).toBeDefined());
}

export function describeChannel({ name, start, lacks = [], maxLength }: Platform): void {
  const has = (what: (typeof lacks)[number]) => !lacks.includes(what);
  /** Where a person talks to the bot when the place does not matter. */
  const here = has("directChats") ? ANA : GROUP;
  const ana = (text: string, rest: Partial<Said> = {}): Said => ({
    from: ANA,
    text,
    ...(here === GROUP && { group: GROUP }),
    ...rest,
  });

  async function open(options = {}) {
    const standIn = await started(start());
    return { standIn, ...(await serveChannel(standIn, options)) };
  }

  describe(`${name} conforms`, () => {
    test("a message is one turn with one answer, however often it comes, even after /new", async () => {
      const { standIn, say, shows, showing, model } = await open();
      const again = await say(ana("航次 ship 1"));
      await again();
      await shows("SHIP1", here);
      const newAgain = await say(ana("/new"));
      await say(ana("ship 2"));
      await Promise.all([again(), newAgain()]);
      expect(await standIn.unknownEvent()()).toBe(true);
      await say(ana("ship 3"));
      await shows("SHIP3", here);
      const heard = model.requests.map((request) =>
        said(request, "user")
          .join()
          .match(/(航次 )?ship \d/g),
      );
      expect(heard).toEqual([["航次 ship 1"], ["ship 2"], ["ship 2", "ship 3"]]);
      expect(showing("SHIP").map(({ text }) => text.match(/SHIP\d/)![0])).toEqual(["SHIP1", "SHIP2", "SHIP3"]);
    });

    test("strangers, bots and a group's own talk start no turn", async () => {
      const { say, shows, model, log } = await open({ channel: { allow: [ANA] } });
      await say(ana("ship 1", { from: BO }));
      await say({ from: ANA, group: GROUP, text: "ship 2", mentionsBot: false });
      await say({ from: ANA, group: GROUP, text: "ship 3", bot: "self" });
      if (has("otherBots")) await say({ from: "1003", group: GROUP, text: "ship 4", bot: "other" });
      await say({ from: ANA, group: GROUP, text: "ship 5" });
      await shows("SHIP5", GROUP);
      expect(model.requests).toHaveLength(1);
      expect(model.requests[0].messages.at(-1).name).toContain(ANA);
      expect(log.lines.join()).toContain(`add "${BO}" to channels.desk.allow`);
    });

    test.runIf(has("otherBots"))('"*" lets in no bot', async () => {
      const { say, shows, model } = await open();
      await say({ from: "1003", group: GROUP, text: "ship 1", bot: "other" });
      await say({ from: ANA, group: GROUP, text: "ship 2" });
      await shows("SHIP2", GROUP);
      expect(model.requests).toHaveLength(1);
    });

    test("a forged event gets 401 and stores nothing, and a lost connection comes back", async () => {
      const { standIn, say, shows, model } = await open();
      expect(standIn.forge ?? standIn.connections).toBeDefined();
      if (standIn.forge) expect(new Set(await standIn.forge(ana("ship 1")))).toEqual(new Set([401]));
      if (standIn.connections) {
        await eventually(() => expect(standIn.connections!.count()).toBe(1));
        standIn.connections.drop();
        await eventually(() => expect(standIn.connections!.count()).toBe(1));
      }
      await say(ana("ship 2"));
      await shows("SHIP2", here);
      expect(model.requests).toHaveLength(1);
    });

    test("a long answer arrives whole and in order, though the platform fails in the middle of it", async () => {
      const words = Array.from({ length: Math.ceil(maxLength / 4) }, (_, index) => `W${index}X`);
      const paragraphs = words.map((word, index) => word + (index % 50 === 49 ? "\n\n" : " 船 "));
      const { standIn, say, shows } = await open({ script: [paragraphs.join(""), echo] });
      const troubles = [undefined, "fail", "limit"] as ("fail" | "limit" | undefined)[];
      standIn.onSend = async (moment) => (moment === "before" ? troubles.shift() : undefined);
      await say(ana("List them."));
      await say(ana("ship 2"));
      await shows("SHIP2", here);
      expect(troubles).toEqual([]);
      expect(standIn.shown.flatMap(({ text }) => text.match(/W\d+X|SHIP2/g) ?? [])).toEqual([...words, "SHIP2"]);
    });

    test("an approval is answered once, and only by the person who asked", async () => {
      const paid = [];
      const tools = [tool("pay", ({ usd }) => paid.push(usd), { approval: true })];
      const script = [call("pay", { usd: 4711 }), call("pay", { usd: 9922 }), "SETTLED"];
      const { standIn, say, shows } = await open({ script, tools });
      await say({ from: ANA, group: GROUP, text: "Pay both." });
      const asked = await shows("4711", GROUP);
      await buttonsArrive(standIn, asked);
      const approve = (from: string) =>
        standIn.press?.(from, asked, asked.buttons![0]) ?? standIn.message({ from, group: GROUP, text: "approve" });
      await approve(BO)();
      await shows("Only the person who asked", GROUP);
      expect(paid).toEqual([]);
      const approval = approve(ANA);
      expect(await approval()).toBe(true);
      await shows("9922", GROUP);
      await approval();
      await say({ from: ANA, group: GROUP, text: "no" });
      await shows("SETTLED", GROUP);
      expect(paid).toEqual([4711]);
    });

    test.runIf(has("directChats"))("a manager who has never written is asked in their own chat", async () => {
      const tools = [tool("pay", () => "paid", { approval: { by: ["manager"] } })];
      const channel = { allow: [ANA], users: { [BO]: { roles: ["manager"] } } };
      const { standIn, say, shows } = await open({ script: [call("pay", { usd: 4711 }), "SETTLED"], tools, channel });
      await say(ana("Pay."));
      const asked = await shows("4711", BO);
      await buttonsArrive(standIn, asked);
      await (standIn.press?.(BO, asked, asked.buttons![0]) ?? standIn.message({ from: BO, text: "approve" }))();
      await Promise.all([shows("SETTLED", ANA), shows("Approved", BO)]);
    });

    test.runIf(has("quotes"))("the model sees the message that is quoted", async () => {
      const { say, shows, model } = await open();
      await say(ana("ship 1", { quote: "Berth 12 is closed" }));
      await shows("SHIP1", here);
      expect(said(model.requests[0], "user").join()).toContain("> Berth 12 is closed");
    });

    test.runIf(has("filesIn"))("the model sees a file's text, and an image", async () => {
      const { say, model } = await open();
      await say(ana("", { file: { name: "rates.txt", data: Buffer.from("宁波 4711") } }));
      await say(ana("", { file: { name: "pixel.png", data: Buffer.from(PIXEL.split(",")[1], "base64") } }));
      await eventually(() => expect(model.requests).toHaveLength(2));
      expect(said(model.requests[1], "user").join()).toMatch(/name="rates.txt">\n宁波 4711/);
      expect(model.requests[1].messages.at(-1).content).toContainEqual({ type: "image", url: PIXEL });
    });

    test("a shared file is sent as a file, or else named", async () => {
      const data = Buffer.from([0, 255, 1, 254]);
      const report = tool("report", async (_, ctx) => {
        await ctx.workspace.write("航次.bin", data);
        ctx.shareFile({ name: "航次.bin", path: "航次.bin", mediaType: "application/octet-stream", size: 4 });
      });
      const options = { create: harness, memory: false, script: [call("report"), "DONE"], tools: [report] };
      const { standIn, say, shows } = await open(options);
      await say(ana("Report."));
      await shows("DONE", here);
      if (has("filesOut")) expect(standIn.shown[0]).toMatchObject({ to: here, file: { name: "航次.bin", data } });
      else expect(standIn.shown[0].text).toContain("航次.bin");
    });

    test.runIf(has("drafts"))("a draft shows the answer so far, and the answer comes once", async () => {
      const goOn = gate();
      async function generate(_, { emit }) {
        emit({ type: "text", text: "FIRST half" });
        await goOn.opened;
        emit({ type: "text", text: " SECOND half" });
        return { text: "FIRST half SECOND half", toolCalls: [], finishReason: "stop" };
      }
      const { standIn, say, shows } = await open({ model: { id: "slow", generate } });
      await say(ana("Go."));
      await eventually(() => expect(standIn.drafts.join()).toContain("FIRST half"));
      goOn.open();
      await shows("FIRST half SECOND half", here);
      expect(standIn.shown).toHaveLength(1);
    });

    test("a refused token is one clear error that holds no secret", async () => {
      const standIn = await started(start());
      const host = { logger: keptLog(), receive: async () => {} };
      const check = async (settings) =>
        (await openAdapter("desk", settings, host)).adapter.check(new AbortController().signal);
      expect(await check(standIn.settings)).toEqual(expect.any(String));
      await expect(check(standIn.refusedSettings)).rejects.toSatisfy(
        (error) => error instanceof ChannelError && error.code === "unauthorized",
      );

      const { log } = await serveChannel(standIn, { channel: standIn.refusedSettings });
      await eventually(() => expect(log.lines).toEqual([expect.stringContaining("credentials of channels.desk")]));
      const { kind, baseURL, ...secrets } = standIn.refusedSettings;
      for (const secret of Object.values(secrets)) expect(log.lines.join()).not.toContain(secret);
    });

    test("kills before and after the acknowledgement and the send lose nothing, and double no turn", async () => {
      const standIn = await started(start());
      const { shows, showing } = watch(standIn);
      const file = sqliteFile();
      const [first, second] = [standIn.message(ana("ship 1")), standIn.message(ana("ship 2"))];

      for (const diesAt of ["before storing", "after storing"]) {
        const node = await startNode(standIn, file, { diesAt });
        let isAcknowledged = false;
        void first().then((answer) => (isAcknowledged = answer));
        await node.exited;
        await eventually(() => expect(standIn.connections?.count() ?? 0).toBe(0));
        if (has("acknowledgements")) expect(isAcknowledged, diesAt).toBe(false);
      }

      const acknowledging = await startNode(standIn, file, { hangs: true });
      expect([await first(), await second()]).toEqual([true, true]);
      if (!has("acknowledgements")) await acknowledging.stored;
      await acknowledging.kill();

      for (const diesAt of ["before", "after"]) {
        const killed = gate();
        standIn.onSend = async (moment) => {
          if (moment !== diesAt) return undefined;
          killed.open(starting.then((node) => node.kill()));
          await killed.opened;
          return "fail";
        };
        const starting = startNode(standIn, file);
        await killed.opened;
        expect(showing("SHIP1")).toHaveLength(diesAt === "before" ? 0 : 1);
      }

      standIn.onSend = undefined;
      await startNode(standIn, file);
      await shows("SHIP2", here);
      // Only the kill between the platform's taking a message and its saying so can double it.
      expect(
        showing("SHIP")
          .map(({ text }) => text.match(/SHIP\d/)![0])
          .join(),
      ).toMatch(/^SHIP1,(SHIP1,)?SHIP2$/);
      const store = await openStore(file, { logger: keptLog() });
      onTestFinished(() => store.close());
      const [{ key }, ...others] = await store.list({ agent: "agent", limit: 10 });
      const onlooker = await react({ model: "fake:fake", store, worker: false });
      const messages = await onlooker.session({ userId: key.userId, sessionId: key.sessionId }).transcript();
      expect([
        said({ messages }, "user")
          .join()
          .match(/ship \d/g),
        others,
      ]).toEqual([["ship 1", "ship 2"], []]);
    });
  });
}
