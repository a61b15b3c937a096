// `belay-harness/plugins`: the kit, and every built-in plugin.

export { type WorkspaceSettings, workspace } from "../environments/index.ts";
export * from "../kit.ts";
export { askUser } from "./ask-user/index.ts";
export { type ClockSettings, clock } from "./clock/index.ts";
export { type CodeModeSettings, codeMode } from "./code-mode/index.ts";
export { type CompactionSettings, compaction } from "./compaction/index.ts";
export { type DeferredSettings, deferred } from "./deferred/index.ts";
export { type EvictionSettings, eviction } from "./eviction/index.ts";
export { type FilesSettings, files } from "./files/index.ts";
export { type FollowUpsSettings, followUps } from "./follow-ups/index.ts";
export { instructions } from "./instructions/index.ts";
export { explainReferences } from "./instructions/references.ts";
export { type McpSettings, mcp } from "./mcp/index.ts";
export { type MemorySettings, memory } from "./memory/index.ts";
export { planMode } from "./plan-mode/index.ts";
export { type RedactSettings, redact } from "./redact/index.ts";
export { type ReflectionSettings, reflection } from "./reflection/index.ts";
export { type RetentionSettings, retention } from "./retention/index.ts";
export { type Schedule, schedules } from "./schedules/index.ts";
export { type ShellSettings, shell } from "./shell/index.ts";
export { type SkillsSettings, skills } from "./skills/index.ts";
export { type SubagentsSettings, subagents } from "./subagents/index.ts";
export { type TeamsSettings, teams } from "./teams/index.ts";
export { type TelemetrySettings, telemetry } from "./telemetry/index.ts";
export { todos } from "./todos/index.ts";
export { toolFilter } from "./tool-filter/index.ts";
export { type WebSettings, web } from "./web/index.ts";
