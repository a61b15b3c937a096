export interface FileInfo {
  /** Relative to the root, with forward slashes. */
  path: string;
  kind: "file" | "directory";
  size: number;
  modifiedAt: number;
  /** Changes whenever the content does. */
  version: string;
}

export interface WriteOptions {
  /** Rejects with `conflict` unless the file is at this version; `null` means that it must not exist. */
  ifVersion?: string | null;
  /** A new file takes the permissions of the file at this path, where files have any. */
  modeFrom?: string;
}

/**
 * The files of one folder. A path that leads outside it rejects with `forbidden`, and a missing file with `not_found`.
 */
export interface Files {
  /** The absolute path of these files, if they are one folder of this machine. */
  readonly folder?: string;
  /**
   * Text, in whatever encoding it was saved, without its BOM.
   *
   * @example
   * const notes = await ctx.workspace.read("notes.md");
   */
  read(path: string): Promise<string>;
  /**
   * The bytes of a file, or of a part of it.
   *
   * @example
   * const start = await ctx.workspace.readBytes("scan.pdf", { offset: 0, length: 1024 });
   */
  readBytes(path: string, range?: { offset: number; length: number }): Promise<Uint8Array>;
  /**
   * Atomic, and makes the folders above it.
   *
   * @example
   * await ctx.workspace.write("out/rates.csv", "port,usd\n", { ifVersion: null });
   */
  write(path: string, data: string | Uint8Array, options?: WriteOptions): Promise<void>;
  /**
   * Keeps the file's encoding. It is safe when others append at the same time.
   *
   * @example
   * await ctx.workspace.append("out/rates.csv", "Ningbo,1900\n");
   */
  append(path: string, text: string): Promise<void>;
  /**
   * What is at a path, or `undefined` if nothing is.
   *
   * @example
   * const info = await ctx.workspace.stat("notes.md");
   */
  stat(path: string): Promise<FileInfo | undefined>;
  /**
   * Sorted by path; `[]` if the folder is missing.
   *
   * @example
   * const files = await ctx.workspace.list("out", { recursive: true });
   */
  list(path?: string, options?: { recursive?: boolean }): Promise<FileInfo[]>;
  /**
   * A file, or a folder and all in it. A missing one is no error.
   *
   * @example
   * await ctx.workspace.remove("out");
   */
  remove(path: string): Promise<void>;
  /** Where the files are no folder of this machine: what commands see of them besides their bytes, by path. */
  readonly extras?: {
    list(): Promise<Map<string, Extra>>;
    set(path: string, extra: Extra | undefined): Promise<void>;
  };
}

/** `folder` is an empty one, and a link's target follows `link:`. */
type Extra = "executable" | "folder" | `link:${string}`;

export interface GrepOptions {
  pattern: string;
  path?: string;
  glob?: string;
  ignoreCase?: boolean;
  limit: number;
  signal?: AbortSignal;
}

export interface GrepMatch {
  path: string;
  line: number;
  text: string;
}

/** Commands that are given the same scope share one sandbox, with its `/tmp` and its network. */
export interface SandboxScope {
  /** The scope's owner calls `close` once, after the scope's last command has ended. */
  defer(close: () => Promise<void>): void;
}

export interface SearchOptions extends GrepOptions {
  /** How many lines to give before and after each match. */
  context?: number;
  /** Only the first match of each file is found and counted. */
  filesOnly?: boolean;
}

export interface SearchResult {
  /** The first `limit` matches and the lines around them, by path and line. */
  lines: (GrepMatch & { isContext?: true })[];
  /** The number of matches, including those past `limit`. */
  total: number;
}

export interface ExecOptions {
  timeoutMs: number;
  env?: Record<string, string>;
  /** If its reason is named `Discarded`, what the command has changed only in a copy of a stored room is not saved. */
  signal?: AbortSignal;
  onOutput?(text: string): void;
  /** How much of the output the result keeps, half from each end. Default 96,000. */
  maxOutputChars?: number;
  /** Without it, the command has a sandbox to itself. */
  scope?: SandboxScope;
}

export interface ExecResult {
  /** Standard output and error as they came, bounded. */
  output: string;
  /** `null` if it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** Set if the middle of the output was dropped. */
  droppedChars?: number;
  /** What the environment has to say, such as that a file was not kept. `output` ends with these, each in brackets. */
  notes?: string[];
}

/** Files and commands together, so that a command sees what was written. */
export interface Environment extends Files {
  readonly sandboxed: boolean;
  /**
   * The paths of the files that match a pattern.
   *
   * @example
   * const paths = await ctx.workspace.glob("out/*.csv", { limit: 100 });
   */
  glob(pattern: string, options: { limit: number; signal?: AbortSignal }): Promise<string[]>;
  /**
   * The lines that match a regular expression, in ripgrep's syntax.
   *
   * @example
   * const matches = await ctx.workspace.grep({ pattern: "Ningbo", limit: 20 });
   */
  grep(options: GrepOptions): Promise<GrepMatch[]>;
  /** `grep`, with context lines and the total. */
  search?(options: SearchOptions): Promise<SearchResult>;
  /**
   * Runs a command line. It asks for no approval, because permissions apply only to tools.
   *
   * @example
   * const { output, exitCode } = await ctx.workspace.exec("wc -l out/rates.csv", { timeoutMs: 10_000 });
   */
  exec(command: string, options: ExecOptions): Promise<ExecResult>;
  /** Where a path really leads, whether or not a file is there. Rejects with `forbidden` if that is outside. */
  locate?(path: string): Promise<Location>;
}

export interface Location {
  /** Relative to the root, with `..` and symbolic links resolved. */
  path: string;
  /** A file there is part of the agent's definition. */
  defines: boolean;
  /** The file is a `tools.json` that names MCP servers. It may hold their secrets, so a model must not be shown it. */
  isSecret?: boolean;
}

/** The names, at the top of a workspace or a room, that define the agent. */
export const DEFINITION = ["AGENTS.md", "knowledge", "skills", "subagents", "tools.json"] as const;

/** A caller's room with the shared definition beneath it. Writes go to the room. */
export interface Workspace extends Environment {
  /** The same for every caller who shares this room, and for no other. */
  readonly id: string;
  /** The ids that choose this room. Ids that make no difference to the choice are left out. */
  readonly owner: { userId?: string; sessionId?: string };
  /** The definition alone: `AGENTS.md`, `knowledge/`, `skills/`, `subagents/` and `tools.json`. */
  readonly shared: Files;
  /** The room alone; `undefined` when the room is the workspace itself. */
  readonly own: Files | undefined;
  /** Where the file tools and the shell work instead of the room, when `project` is set. */
  readonly project: Environment | undefined;
  /** Where a command finds each folder, if it can. The paths are absolute, except in a sandbox on another machine. */
  readonly shellPaths?: { shared?: string; room?: string; project?: string };
  /** What commands run in. It is not set when they run on the host. */
  readonly sandbox?: {
    /** `"bubblewrap"`, `"container"`, `"command"` or `"provider"`. */
    kind: string;
    /** Whether commands have the network, if that is known. */
    network?: boolean;
    /** The commands of every room run on one machine, so they can reach each other's files. */
    isShared?: boolean;
  };
}
