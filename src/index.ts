export { asTool } from "./agents/as-tool.ts";
export { createMsgHub } from "./agents/hub.ts";
export { createUserAgent } from "./agents/user.ts";
export type {
  Agent,
  AgentOptions,
  BelayAgent,
  Bill,
  CallOptions,
  Session,
  SessionInfo,
  SubmitOptions,
  VariantOptions,
} from "./core/agent.ts";
export type { Auth } from "./core/auth.ts";
export type { Context, ToolContext } from "./core/context.ts";
export { BelayError, type ErrorCode } from "./core/errors.ts";
export type { AgentEvent, Reply } from "./core/event.ts";
export type { Json } from "./core/json.ts";
export type { Logger } from "./core/logger.ts";
export type { FilePart, Input, InputWithFiles, Message, Part, ToolCall } from "./core/message.ts";
export { type Model, ModelError, type ModelReply, type ModelRequest, type ModelSpec } from "./core/model.ts";
export type { Answer, InputRequest, Permissions } from "./core/permissions.ts";
export type { ContextSource, Middleware, Plugin, PluginHost } from "./core/plugin.ts";
export type { Sandbox, SandboxProvider } from "./core/sandbox-provider.ts";
export { defineState } from "./core/state.ts";
export type { Store } from "./core/store.ts";
export { defineTool, type Tool, type ToolResult } from "./core/tool.ts";
export type { Usage } from "./core/usage.ts";
export { defineWorkflow, type Flow } from "./core/workflow.ts";
export type { Environment, Workspace } from "./core/workspace.ts";
export { createHarnessAgent, type HarnessOptions } from "./harness.ts";
export { redact } from "./plugins/redact/index.ts";
export { telemetry } from "./plugins/telemetry/index.ts";
export { createA2aAgent } from "./protocols/a2a/agent.ts";
export { createReActAgent } from "./react.ts";
