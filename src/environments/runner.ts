import type { ExecOptions, ExecResult } from "../core/workspace.ts";
import type { Folder } from "./local/confine.ts";

/** Where a sandbox shows the room and the project. */
export const ROOM_MOUNT = "/workspace";
export const PROJECT_MOUNT = "/project";

/** The folders of one command. It starts in the project, if there is one. */
export interface CommandFolders {
  room: Folder;
  definition: Folder;
  project?: Folder;
  /** A folder that no command can reach, with a marker file for each running command. */
  running: string;
}

/** The host, or one kind of sandbox. */
export interface Runner {
  run(command: string, folders: CommandFolders, options: ExecOptions): Promise<ExecResult>;
  /** The start of a command line that runs `program` with only `folder` in view. */
  jail?(program: string, folder: Folder): string[];
  /** What this machine lacks, if the sandbox works only in part. */
  warning?: string;
}
