import type { Subject } from "../../core/permissions.ts";

/** With no path, these only shorten what is piped to them. */
const OUTPUT_FILTER = /^(head|tail)( -(n ?)?\d+)?$/;

/**
 * The subject with each such filter moved to where only deny and ask rules see it. So a rule that allows `npm test` also
 * allows `npm test | tail -20`, as models like to write it.
 */
export function withoutOutputFilters(subject: Subject): Subject {
  const texts = subject.texts.filter((text) => !OUTPUT_FILTER.test(text));
  if (subject.opaque || !texts.length) return subject;
  return { ...subject, texts, aliases: [...(subject.aliases ?? []), ...subject.texts] };
}
