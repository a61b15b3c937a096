import { ChannelError } from "../define.ts";

/** The credentials are good, but the app may not make this call. */
export class MissingPermission extends ChannelError {
  constructor(platform: string, cause: string) {
    super("unauthorized", `${platform} refused the call: ${cause}. Check the app's permissions.`);
  }
}

/** For a file. It needs a permission of its own, and waiting for that would hold up the chat's later answers. */
export function rejectIfNotPermitted(error: unknown): never {
  throw error instanceof MissingPermission ? new ChannelError("rejected", error.message) : error;
}
