// The AI SDK's UI messages and their stream, as far as Belay uses them. The SDK is not a dependency.

/** A part of a message. Which fields it has depends on its `type`. */
export interface UiPart {
  type: string;
  text?: string;
  state?: string;
  url?: string;
  mediaType?: string;
  filename?: string;
  sourceId?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: unknown;
  errorText?: string;
  /** The page is not the one that runs this tool. */
  providerExecuted?: boolean;
  approval?: { id: string; approved?: boolean; reason?: string; descriptor?: unknown };
  providerMetadata?: { belay?: Record<string, unknown> };
}

export interface UiMessage {
  id: string;
  role: "system" | "user" | "assistant";
  parts: UiPart[];
  metadata?: object;
}

type ToolChunk = { toolCallId: string; providerExecuted?: boolean } & (
  | { type: "tool-input-start"; toolName: string }
  | { type: "tool-input-delta"; inputTextDelta: string }
  | { type: "tool-input-available"; toolName: string; input: unknown }
  | { type: "tool-approval-request"; approvalId: string; approvalDescriptor: object }
  | { type: "tool-output-available"; output: unknown }
  | { type: "tool-output-error"; errorText: string }
  | { type: "tool-output-denied" }
);

export type UiChunk =
  | ToolChunk
  | { type: "start"; messageId?: string; messageMetadata: object }
  | { type: "finish"; finishReason: string; messageMetadata: object }
  | { type: "start-step" | "finish-step" }
  | { type: "error"; errorText: string }
  | { type: `${"text" | "reasoning"}-${"start" | "end"}`; id: string }
  | { type: `${"text" | "reasoning"}-delta`; id: string; delta: string }
  | ({ type: "file" } & Pick<UiPart, "url" | "mediaType" | "providerMetadata">)
  | ({ type: "source-document"; title: string } & Omit<UiPart, "type">)
  | { type: `data-${string}`; data: unknown; transient?: true };

export const isToolPart = (part: UiPart): part is UiPart & { toolCallId: string } =>
  part.type.startsWith("tool-") || part.type === "dynamic-tool";

export const toolNameOf = ({ type, toolName }: UiPart): string => toolName ?? type.slice("tool-".length);

export const hasOutcome = ({ state }: UiPart): boolean => state?.startsWith("output-") === true;

/** The id of the tool part that shows a request which has no call of its own on the page, such as a child's. */
export const requestPartId = (requestId: string): string => `request:${requestId}`;
