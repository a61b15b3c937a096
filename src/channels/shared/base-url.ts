import { type Check, check, isHttpUrl } from "../../kit.ts";

export const checkBaseURL: Check = check.custom("an http or https URL", isHttpUrl);

/** Adds `path`, which starts with a slash, to a `baseURL` that may have a path of its own. */
export const joinURL = (baseURL: string, path: string): string => baseURL.replace(/\/+$/, "") + path;
