/** The first `count` words of the mock model's answer. They differ, since a reply that only repeats itself is cut off. */
export const wordsOf = (count) =>
  Array.from({ length: count }, (_, index) => `${index.toString(36).padStart(4, "w")} `);
