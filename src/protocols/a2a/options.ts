export interface A2aAgentOptions {
  /** What comes before `/.well-known/agent-card.json`, or the address of the card itself. */
  url: string;
  /** Sent with every request, the one for the card included. */
  headers?: Record<string, string>;
  /** By default the card's, as a tool may be named. */
  name?: string;
}
