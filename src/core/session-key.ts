/** Any strings, NUL and lone surrogates included. `userId` is `""` when there is no user. */
export interface SessionKey {
  agent: string;
  userId: string;
  sessionId: string;
}
