import { createHash } from "node:crypto";

const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

function escapeUnit(unit: string): string {
  const hex = unit.charCodeAt(0).toString(16);
  return hex.length <= 2 ? `_${hex.padStart(2, "0")}` : `_u${hex.padStart(4, "0")}`;
}

/**
 * The folder of a user or session. It has only lower-case letters, digits, `-` and `_`, so no file system confuses two
 * names. An id too long for that is named by its hash, after a `__` that no other name holds.
 */
export function folderName(id: string): string {
  const device = process.platform === "win32" && WINDOWS_DEVICE.test(id);
  const name = id.replace(device ? /^./ : /[^a-z0-9-]/g, escapeUnit);
  return name.length <= 255 ? name : `__${createHash("sha256").update(id, "utf16le").digest("hex")}`;
}

/** The id that has this folder, unless it is named by a hash or by no id at all. */
export function idOfFolder(name: string): string | undefined {
  const id = name.replace(/_(?:u([0-9a-f]{4})|([0-9a-f]{2}))/g, (_, wide, narrow) =>
    String.fromCharCode(Number.parseInt(wide ?? narrow, 16)),
  );
  return folderName(id) === name ? id : undefined;
}
