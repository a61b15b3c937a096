import type { InputRequest } from "../core/permissions.ts";
import type { Invocation } from "./arguments.ts";
import { AGENT_FLAGS, WORK_FLAGS } from "./flags.ts";
import { escapeControls } from "./terminal-text.ts";

/** Quotes one argument for a POSIX shell. Control characters are escaped in the $'…' form of bash and zsh. */
export function quote(word: string): string {
  if (/^[\p{L}\p{N}_@%+:,./-][\p{L}\p{N}_@%+=:,./-]*$/u.test(word)) return word;
  if (escapeControls(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${escapeControls(word.replace(/[\\']/g, "\\$&"))}'`;
}

/** How this process was started, so that a printed command works when it is pasted. */
export function launcher(): string {
  return process.env.BELAY_LAUNCHER ?? (process.env.npm_command === "exec" ? "npx belay" : "belay");
}

const flagText = (name: string, value: string) => `--${name}${value.startsWith("-") ? "=" : " "}${quote(value)}`;

/** Hides the password of a URL. */
export function withoutPassword(text: string): string {
  return text.replace(/^([\w+]+:\/\/[^:/@]*:).*@/, "$1***@").replace(/([?&]password=)[^&]*/i, "$1***");
}

/** The flags that a suggested command must repeat to reach the same agent and user. */
export function repeatedFlags({ values }: Invocation): string[] {
  return [...Object.keys(AGENT_FLAGS), ...Object.keys(WORK_FLAGS), "user"].flatMap((name) =>
    values[name] === undefined ? [] : [flagText(name, withoutPassword(values[name]))],
  );
}

const CHOICES: Record<InputRequest["kind"], { lead: string; first: string; others: string }> = {
  approval: {
    lead: "needs approval. To run it",
    first: "--approve",
    others: "To refuse, put --deny in place of --approve, and --reason to say why.",
  },
  question: { lead: "asks a question. To answer", first: "--result 'your answer'", others: "Or --deny, to decline." },
  external: { lead: "runs elsewhere. To give its result", first: "--result 'the result'", others: "Or --deny." },
  authorization: {
    lead: "needs a sign-in. Open its url; or, to refuse",
    first: "--deny",
    others: "The link works once, within an hour. It comes back to belay serve, which must be running on this store.",
  },
  uncertain: {
    lead: "was cut off, and may have happened. If it did not, to run it again",
    first: "--approve",
    others: "If it did, put --result 'what happened' in place of --approve. If you cannot tell, --deny.",
  },
};

/** What a request waits for, and the command that answers it. */
export function howToAnswer(request: InputRequest, sessionId: string, invocation: Invocation): string {
  const { lead, first, others } = CHOICES[request.kind];
  const session = sessionId.startsWith("-") ? flagText("session", sessionId) : quote(sessionId);
  const command = [launcher(), "sessions respond", session, quote(request.id), ...repeatedFlags(invocation), first];
  if (request.by) command.push("--by APPROVER", flagText("role", request.by[0]!));
  return `${escapeControls(`${request.tool} ${JSON.stringify(request.args)}`)} ${lead}:\n\n  ${command.join(" ")}\n\n${others}`;
}
