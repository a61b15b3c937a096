import type { FileInfo, Files, IndexName, Workspace } from "../../kit.ts";

/** Pictures, sound, video and archives have no text to search. */
const NO_TEXT = /\.(png|jpe?g|gif|webp|bmp|ico|svg|heic|mp[34]|wav|ogg|mov|webm|zip|gz|tgz|7z|rar|woff2?|ttf)$/i;
/** Hidden files, the lock files of Office, and names that cannot be shown on one line. */
const LEFT_OUT = /\/\.|\/~\$|\p{Cc}/u;

/** A place that may have a `knowledge/`: the shared files, or one room. */
export interface Place {
  /** Its key in this process's caches. */
  id: string;
  files: Files;
  index: IndexName;
  isRoom: boolean;
}

export const sharedPlace = ({ shared }: Workspace): Place => ({
  id: "shared",
  files: shared,
  index: { name: "belay:knowledge" },
  isRoom: false,
});

export function roomPlace({ id, own, owner }: Workspace): Place | undefined {
  return own && { id: `room ${id}`, files: own, index: { ...owner, name: "belay:knowledge.room" }, isRoom: true };
}

/** The shared place first. */
export const placesOf = (workspace: Workspace): Place[] =>
  [sharedPlace(workspace), roomPlace(workspace)].filter((place) => place !== undefined);

/** The folder may be named in any case. */
export async function findFolder({ files }: Place): Promise<FileInfo | undefined> {
  return (await files.list("")).find(({ kind, path }) => kind === "directory" && path.toLowerCase() === "knowledge");
}

export async function listFolder({ files }: Place, folder: FileInfo | undefined): Promise<FileInfo[]> {
  const entries = folder ? await files.list(folder.path, { recursive: true }) : [];
  return entries.filter(({ kind, path }) => kind === "file" && !LEFT_OUT.test(path));
}

/** A file's name with no folder or extension. */
export const baseNameOf = (path: string): string => path.replace(/^.*\/|\.\w+$/g, "");

export const mayHaveText = ({ path, size }: FileInfo): boolean => size > 0 && !NO_TEXT.test(path);
