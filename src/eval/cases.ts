import type { Json, JsonSchema } from "../core/json.ts";
import type { ModelSpec } from "../core/model.ts";
import type { HarnessOptions } from "../harness.ts";

export type Many<T> = T | T[];

export interface Expectation {
  text?: Many<string>;
  notText?: Many<string>;
  matches?: Many<string>;
  calls?: Many<string | { name: string; args?: Json }>;
  notCalls?: Many<string>;
  output?: Json;
  /** For each path: text that the file must contain, or whether it must exist. */
  files?: Record<string, Many<string> | boolean>;
}

export interface CaseTurn {
  input: string;
  session?: string;
  user?: string;
  output?: JsonSchema;
  /** Tools whose approvals are granted. Every other request is denied. */
  approve?: Many<string>;
  expect?: Expectation;
}

/** A tool that always gives `result`, which is "Done." by default. */
export interface StubTool {
  name: string;
  description: string;
  input?: JsonSchema;
  deferred?: boolean;
  result?: Json;
}

interface CaseSetup {
  agent?: Partial<HarnessOptions>;
  files?: Record<string, string>;
  tools?: StubTool[];
  /** In seconds. */
  timeout?: number;
}

export interface Case extends Required<CaseSetup> {
  name: string;
  tags: string[];
  turns: CaseTurn[];
}

export interface CasesFile extends CaseSetup {
  models?: ModelSpec[];
  repeat?: number;
  cases: (CaseSetup & Partial<CaseTurn> & { name: string; tags?: Many<string>; turns?: CaseTurn[] })[];
}

export const MAX_REPEATS = 1000;
const DEFAULT_TIMEOUT_SECONDS = 300;

export const toArray = <T>(value: Many<T> | undefined): T[] => (value === undefined ? [] : ([value].flat() as T[]));

/** The cases of a checked file. Each gets the file's settings, and its own override them. */
export function casesOf(file: CasesFile): Case[] {
  return file.cases.map(({ name, tags, agent, files, tools = [], timeout, turns, ...singleTurn }) => ({
    name,
    tags: toArray(tags),
    agent: { ...file.agent, ...agent },
    files: { ...file.files, ...files },
    tools: [...(file.tools ?? []).filter((shared) => !tools.some((own) => own.name === shared.name)), ...tools],
    timeout: timeout ?? file.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    turns: turns ?? [singleTurn as CaseTurn],
  }));
}
