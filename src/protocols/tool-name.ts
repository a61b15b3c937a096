/** An agent's name as every provider accepts a tool's. */
export function toolNameFor(name: string): string {
  const plain = name.replace(/[^\w-]+/g, "_").slice(0, 64);
  return /[a-z\d]/i.test(plain) ? plain : "agent";
}
