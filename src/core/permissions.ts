export const PERMISSION_MODES = ["default", "acceptEdits", "explore", "dontAsk", "bypass"] as const;

export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** A rule is a tool name with `*` wildcards, and optionally a pattern for its subject: `execute(git status*)`. */
export interface Permissions {
  mode?: PermissionMode;
  allow?: string[];
  ask?: string[];
  deny?: string[];
}

/** What a rule's pattern is matched against, when one string cannot say it. */
export interface Subject {
  /** An allow rule must cover every one; a deny or ask rule need match only one. */
  texts: string[];
  /** Other spellings, which only deny and ask rules see. */
  aliases?: string[];
  /** The texts are paths, so `*` stops at a slash and `**` does not. */
  paths?: boolean;
  /** The call does more than the texts show, so no pattern can allow it. */
  opaque?: boolean;
  /** Calls of the tools in `restrictedAs` that together do what this one does. Rules that allow them all allow it. */
  sameAs?: { tool: string; text: string }[];
}

/** Something a suspended turn needs from outside. The first request about a tool call has that call's id. */
export interface InputRequest {
  id: string;
  /** The `args` of an `authorization` are `{ url, server }`. The person opens `url`, and the callback answers it. */
  kind: "approval" | "external" | "question" | "uncertain" | "authorization";
  tool: string;
  // biome-ignore lint/suspicious/noExplicitAny: any tool's arguments
  args: Record<string, any>;
  /** Only someone who holds one of these roles, and is not the session's user, may approve. */
  by?: string[];
  /** When it is denied if nobody has answered, in milliseconds since 1970. */
  expiresAt?: number;
  /** Set if a child asks: its label, and the start of the task that it was given. */
  from?: { label: string; task: string };
}

/** A request that waits for someone who holds a role. */
export interface PendingApproval {
  userId: string | undefined;
  sessionId: string;
  request: InputRequest;
}

export type Answer =
  /**
   * `remember` adds a rule to the session: `true` for this tool and subject, or a rule of your own. `args` run in place
   * of the request's.
   */
  | { decision: "approve"; remember?: boolean | string; args?: InputRequest["args"] }
  | { decision: "deny"; reason?: string }
  | { result: unknown };
