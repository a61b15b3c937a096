import { ApiError } from "../../../src/client/index.ts";
import { messageOf } from "../../../src/core/errors.ts";
import { t } from "./language.ts";

export const isApiError = (error: unknown, code: ApiError["code"]): boolean =>
  error instanceof ApiError && error.code === code;

/** The server is away or failing, so the same request may work later. */
export const isOutage = (error: unknown): boolean =>
  error instanceof ApiError && (error.code === "unreachable" || error.status >= 500);

export const errorText = (error: unknown): string =>
  isApiError(error, "unreachable") ? t("unreachable") : messageOf(error);
