import { useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import type { RewindResult } from "../../../src/core/agent.ts";
import { typedTextOf } from "../../../src/core/attachments.ts";
import { type Content, type Message, partsOf } from "../../../src/core/message.ts";
import type { Turn } from "../session/view.ts";
import { isApiError } from "../ui/errors.ts";
import { t } from "../ui/language.ts";
import { Notice } from "../ui/parts.tsx";
import { Arguments } from "./arguments.tsx";
import { isAttached } from "./files.tsx";
import { TextDialog } from "./text-dialog.tsx";

interface Asked {
  turn: Turn;
  editing: boolean;
  writes: RewindResult["writes"];
  /** Set if there are files to restore: their paths, and what a rewind with them would give. */
  withFiles?: RewindResult & { paths: string[] };
}

/** The turn's input and steering. It is empty if the user did not begin the turn. */
export function userMessagesOf({ input, items }: Turn): Message[] {
  const said = items.flatMap((item) =>
    item.kind === "message" && item.message.role === "user" && !item.origin ? [item.message] : [],
  );
  return said.some((message) => input?.includes(message)) ? said : [];
}

/** The turn's messages with other words in the first. Its files and images stay. */
function edited(turn: Turn, text: string): Message[] {
  const [first, ...rest] = userMessagesOf(turn);
  const attached = partsOf(first!.content).filter(isAttached);
  return [{ role: "user", content: attached.length ? [{ type: "text", text }, ...attached] : text }, ...rest];
}

async function previewFiles(session: RemoteSession, turn: Turn): Promise<Asked["withFiles"]> {
  try {
    const paths = (await session.changes({ sinceTurn: turn.id })).map(({ path }) => path);
    if (!paths.length) return undefined;
    return { paths, ...(await session.rewind({ beforeTurn: turn.id, files: true, dryRun: true })) };
  } catch (error) {
    // The turn has no checkpoint, but can be rewound without its files.
    if (isApiError(error, "invalid_input")) return undefined;
    throw error;
  }
}

function Paths({ paths }: { paths: string[] }) {
  return (
    <div class="writes">
      {paths.map((path) => (
        <code>{path}</code>
      ))}
    </div>
  );
}

/** Editing and regenerating. Both rewind and submit again, and first show the writes that cannot be taken back. */
export function useRewind(
  session: RemoteSession,
  hasCheckpoints: boolean,
  run: (work: () => Promise<unknown>) => void,
  onReturned: (contents: Content[]) => void,
) {
  const [asked, setAsked] = useState<Asked>();
  const [restores, setRestores] = useState(true);
  const restoring = restores ? asked?.withFiles : undefined;
  const writes = restoring?.writes ?? asked?.writes ?? [];

  async function replace(turn: Turn, messages: Message[]) {
    await session.rewind({ beforeTurn: turn.id, nextInput: messages, ...(restoring && { files: true }) });
    await session.submit(messages).catch((error) => {
      onReturned(messages.map(({ content }) => content));
      throw error;
    });
  }

  const begin = (turn: Turn, editing: boolean) =>
    run(async () => {
      const { writes } = await session.rewind({ beforeTurn: turn.id, dryRun: true });
      const withFiles = hasCheckpoints ? await previewFiles(session, turn) : undefined;
      if (editing || writes.length || withFiles) setAsked({ turn, writes, editing, withFiles });
      else await replace(turn, userMessagesOf(turn));
    });

  const dialog = asked && (
    <TextDialog
      title={asked.editing ? "edit" : "regenerate"}
      label={asked.editing ? "message" : undefined}
      confirm={asked.editing ? "send" : "regenerate"}
      initial={typedTextOf(userMessagesOf(asked.turn)[0]!.content)}
      required={asked.editing}
      rows={4}
      onConfirm={(text) => replace(asked.turn, asked.editing ? edited(asked.turn, text) : userMessagesOf(asked.turn))}
      onClose={() => setAsked(undefined)}
    >
      <p class="hint">{t("rewindHint")}</p>
      {asked.withFiles && (
        <label class="tick">
          <input type="checkbox" checked={restores} onChange={() => setRestores(!restores)} />
          {t("restoreFiles")}
        </label>
      )}
      {restoring && <Paths paths={restoring.paths.filter((path) => !restoring.conflicts.includes(path))} />}
      {restoring && restoring.conflicts.length > 0 && (
        <>
          <Notice text={t("filesLeft")} />
          <Paths paths={restoring.conflicts} />
        </>
      )}
      {writes.length > 0 && (
        <>
          <Notice text={t("writesStay")} />
          <div class="writes">
            {writes.map(({ tool, args }) => (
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
