import { useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import { type Content, type Message, type Part, partsOf, textOf } from "../../../src/core/message.ts";
import type { Turn } from "../session/view.ts";
import { t } from "../ui/language.ts";
import { Notice } from "../ui/parts.tsx";
import { Arguments } from "./arguments.tsx";
import { splitAttachments } from "./files.tsx";
import { readNotice } from "./items.tsx";
import { TextDialog } from "./text-dialog.tsx";

type Writes = Awaited<ReturnType<RemoteSession["rewind"]>>["writes"];

const isFromUser = ({ role, content }: Message) => role === "user" && !readNotice(textOf(content));
const isAttached = (part: Part) => part.type !== "text" || splitAttachments([part]).names.length > 0;
const typedIn = (content: Content) => textOf(partsOf(content).filter((part) => !isAttached(part)));

/** The turn's input and steering. It is empty if the user did not begin the turn. */
export function userMessagesOf({ input, items }: Turn): Message[] {
  if (!input?.some(isFromUser)) return [];
  return items.flatMap((item) => (item.kind === "message" && isFromUser(item.message) ? [item.message] : []));
}

/** The turn's messages with other words in the first. Its files and images stay. */
function edited(turn: Turn, text: string): Message[] {
  const [first, ...rest] = userMessagesOf(turn);
  const attached = partsOf(first!.content).filter(isAttached);
  return [{ role: "user", content: attached.length ? [{ type: "text", text }, ...attached] : text }, ...rest];
}

/** Editing and regenerating. Both rewind and submit again, and first show the writes that cannot be taken back. */
export function useRewind(
  session: RemoteSession,
  run: (work: () => Promise<unknown>) => void,
  onReturned: (contents: Content[]) => void,
) {
  const [asked, setAsked] = useState<{ turn: Turn; writes: Writes; editing: boolean }>();

  async function replace(turn: Turn, messages: Message[]) {
    await session.rewind({ beforeTurn: turn.id });
    await session.submit(messages).catch((error) => {
      onReturned(messages.map(({ content }) => content));
      throw error;
    });
  }

  const begin = (turn: Turn, editing: boolean) =>
    run(async () => {
      const { writes } = await session.rewind({ beforeTurn: turn.id, dryRun: true });
      if (editing || writes.length) setAsked({ turn, writes, editing });
      else await replace(turn, userMessagesOf(turn));
    });

  const dialog = asked && (
    <TextDialog
      title={asked.editing ? "edit" : "regenerate"}
      label={asked.editing ? "message" : undefined}
      confirm={asked.editing ? "send" : "regenerate"}
      initial={typedIn(userMessagesOf(asked.turn)[0]!.content)}
      required={asked.editing}
      rows={4}
      onConfirm={(text) => replace(asked.turn, asked.editing ? edited(asked.turn, text) : userMessagesOf(asked.turn))}
      onClose={() => setAsked(undefined)}
    >
      <p class="hint">{t("rewindHint")}</p>
      {asked.writes.length > 0 && (
        <>
          <Notice text={t("writesStay")} />
          <div class="writes">
            {asked.writes.map(({ tool, args }) => (
              <div>
                <code>{tool}</code>
                <Arguments tool={tool} args={args} />
              </div>
            ))}
          </div>
        </>
      )}
    </TextDialog>
  );
  return { edit: (turn: Turn) => begin(turn, true), regenerate: (turn: Turn) => begin(turn, false), dialog };
}
