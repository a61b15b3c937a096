import { useEffect, useRef, useState } from "preact/hooks";
import type { AgentEvent, RemoteSession, SessionSnapshot } from "../../../src/client/index.ts";
import { randomId } from "../../../src/client/session.ts";
import type { Content, ContentWithFiles } from "../../../src/core/message.ts";
import { isApiError } from "../ui/errors.ts";
import { useTick } from "../ui/hooks.ts";
import { splitAttachments } from "./files.tsx";

/** Input that another tab sends or withdraws causes no event, so the queue is also read this often. */
const REFRESH_MS = 8000;

interface Unread {
  /** Absent until the server has listed it. */
  id?: string;
  content: ContentWithFiles;
  /** The server has stored it. */
  accepted?: boolean;
}

type Queued = NonNullable<SessionSnapshot["queued"]>;
type Method = "submit" | "steer";

const wordsOf = (content: ContentWithFiles) => splitAttachments(content).text.trim();

function withoutFirst(list: Unread[], content: ContentWithFiles): Unread[] {
  const match = list.find((each) => wordsOf(each.content) === wordsOf(content));
  return list.filter((each) => each !== match);
}

/** The input that was sent and is not in the log yet. What is withdrawn goes to `onReturned`. */
export function useUnread(session: RemoteSession, onReturned: (contents: Content[]) => void) {
  const [list, setList] = useState<Unread[]>([]);
  const reads = useRef(0);
  /** A send that failed may have arrived. The same content is sent again in the same way, so that it is read once. */
  const failed = useRef<{ json: string; method: Method; requestId: string }>(undefined);
  const sending = useRef<Promise<unknown>>(undefined);

  async function readQueue(): Promise<Queued> {
    const read = ++reads.current;
    // A team's mail waits in the same queue, and is not the user's to take back.
    const queued = (await session.snapshot({ last: 1 })).queued.filter(({ origin }) => !origin);
    if (read !== reads.current) return queued;
    const stored = queued.flatMap(({ id, input }) => input.map(({ content }): Unread => ({ id, content })));
    setList((before) => {
      const onTheWay = before.filter(({ id, accepted }) => !id && !accepted);
      return [...stored, ...stored.reduce((rest, { content }) => withoutFirst(rest, content), onTheWay)];
    });
    return queued;
  }

  // The feed shows an outage, and the next refresh tries again.
  const refresh = () => void readQueue().catch(() => {});
  useEffect(refresh, [useTick(REFRESH_MS)]);

  function onEvent(event: AgentEvent) {
    const input = ("input" in event && event.input) || [];
    for (const { content } of input) setList((before) => withoutFirst(before, content));
    // A middleware may have rewritten or refused the input, and then nothing above matches it.
    if (input.length || event.type === "agent_end") refresh();
  }

  async function send(content: ContentWithFiles, method: Method) {
    const json = JSON.stringify(content);
    const attempt = failed.current?.json === json ? failed.current : { json, method, requestId: randomId() };
    const isRepeat = attempt === failed.current;
    const entry: Unread = { content };
    failed.current = undefined;
    setList((before) => [...before, entry]);
    const request = session[attempt.method](content, { requestId: attempt.requestId });
    sending.current = request.catch(() => {});
    try {
      await request;
    } catch (error) {
      failed.current = attempt;
      setList((before) => before.filter((each) => each !== entry));
      throw error;
    }
    entry.accepted = true;
    if (attempt.method === "steer" || isRepeat) refresh();
  }

  /** Returns whether all of them were still unread. */
  async function takeBack(items: Queued): Promise<boolean> {
    const withdrawn: Queued = [];
    try {
      for (const item of items) {
        await session.withdraw(item.id).then(
          () => withdrawn.push(item),
          (error) => isApiError(error, "not_found") || Promise.reject(error),
        );
      }
    } finally {
      if (withdrawn.length) onReturned(withdrawn.flatMap(({ input }) => input.map(({ content }) => content)));
      refresh();
    }
    return withdrawn.length === items.length;
  }

  async function withdraw(id: string): Promise<boolean> {
    const item = (await readQueue()).find((each) => each.id === id);
    return item ? takeBack([item]) : false;
  }

  async function withdrawAll(): Promise<void> {
    await sending.current;
    await takeBack(await readQueue());
  }

  return { list, onEvent, send, withdraw, withdrawAll };
}
