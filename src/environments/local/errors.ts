import { BelayError } from "../../core/errors.ts";
import { isFolder, missing, parentIsFile, quoted } from "../paths.ts";

export const errnoOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** An error that names the caller's path, and never the host's. */
export function toFileError(error: unknown, path: string): unknown {
  if (error instanceof BelayError) return error;
  const code = errnoOf(error);
  if (code === "ENOENT") return missing(path);
  if (code === "EISDIR") return isFolder(path);
  if (code === "ENOTDIR" || code === "EEXIST") return parentIsFile(path);
  if (typeof code !== "string") return error;
  const reason = /^\w+: ([^,]+)/.exec((error as Error).message)?.[1] ?? code;
  const kind = ["EACCES", "EPERM", "EROFS", "ELOOP"].includes(code) ? "forbidden" : "store_error";
  return new BelayError(kind, `${quoted(path)} cannot be used: ${reason}.`, { cause: error });
}
