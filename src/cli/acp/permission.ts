import type { AgentContext, PermissionOption, ToolCallContent } from "@agentclientprotocol/sdk";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { Workspace } from "../../core/workspace.ts";
import { readDiff } from "./diff.ts";
import type { EditorSession } from "./sessions.ts";
import { shownCall } from "./updates.ts";

type Choice = PermissionOption & { answer: Answer };

const APPROVAL: Choice[] = [
  { optionId: "allow", kind: "allow_once", name: "Allow", answer: { decision: "approve" } },
  {
    optionId: "always",
    kind: "allow_always",
    name: "Always, in this session",
    answer: { decision: "approve", remember: true },
  },
  { optionId: "deny", kind: "reject_once", name: "Deny", answer: { decision: "deny" } },
];

const UNCERTAIN: Choice[] = [
  { optionId: "again", kind: "allow_once", name: "Run it again", answer: { decision: "approve" } },
  { optionId: "deny", kind: "reject_once", name: "Do not run it again", answer: { decision: "deny" } },
];

/** Asks the editor about an approval or an uncertain write. `undefined` if the user cancelled the prompt instead. */
export async function askPermission(
  client: AgentContext,
  { sessionId, cwd }: EditorSession,
  { id, kind, tool, args, from }: InputRequest,
  workspace: Workspace,
): Promise<Answer | undefined> {
  const choices = kind === "uncertain" ? UNCERTAIN : APPROVAL;
  const call = { id, name: tool, args };
  const shown = shownCall(call, cwd);
  const title = `${from ? `${from.label}: ` : ""}${shown.title}${kind === "uncertain" ? " (may have happened)" : ""}`;
  // The title may be cut, and an editor need not show `rawInput`. The user must see all that they agree to.
  const allArguments: ToolCallContent = {
    type: "content",
    content: { type: "text", text: `\`\`\`json\n${JSON.stringify(args, null, 2)}\n\`\`\`` },
  };
  const diff = await readDiff(call, workspace);
  const content = diff ? [diff, ...(args.replace_all ? [allArguments] : [])] : [allArguments];
  const { outcome } = await client.request("session/request_permission", {
    sessionId,
    toolCall: { ...shown, title, content },
    options: choices.map(({ answer: _answer, ...option }) => option),
  });
  if (outcome.outcome === "cancelled") return undefined;
  return choices.find(({ optionId }) => optionId === outcome.optionId)?.answer ?? { decision: "deny" };
}
