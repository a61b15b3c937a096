import { queryTerms } from "../../kit.ts";
import { formatNote, LIST_ITEM, withoutSecrets } from "./note-text.ts";
import { nonBlankLines } from "./notes.ts";

const HAS_WORDS = /[\p{L}\p{N}]/u;
/** A line which says that there is nothing to remember, in English or Chinese. */
const NO_FACTS =
  /^[^\p{L}\p{N}]*(?:(?:none|nothing|null|n\/a|no[_ ]reply|no|ok|okay|done|sure|好的?|收到|暂?无|没有)|(?:no|nothing) (?:(?:new|lasting|durable|important|relevant) )*(?:(?:facts?|information|memories|changes?)(?: .*)?|(?:to|worth) (?:sav|remember|extract|record|not|add|merg).*|new)|(?:暂?无|没有)(?:新|值得|需要|可以?)[^，,]*(?:事实|信息|内容|记忆))[^\p{L}\p{N}]*$/iu;
/** A line in which the model talks about itself or its task. */
const MODEL_REMARK =
  /^[^\p{L}\p{N}]*(?:(?:sorry|unfortunately|as an ai|none|i|there (?:is|are|was|were) (?:no|nothing)|let me know|here (?:is|are)|the conversation)\b|很?抱歉|对不起|我(?:无法|不能|没有)|以下是|对话中)/iu;
/** The fake model echoes the start of its prompt. That would look like a merge that kept only the first few facts. */
const FAKE_MODEL_PREFIX = "This is fake:fake, not a real model";
/** A heading, a code fence, a lone tag, a line with no letters or digits, or an introduction that ends with a colon. */
const FORMATTING = /^\s*(?:#{1,6}\s|```|<\/?\w+>\s*$)|^[^\p{L}\p{N}]*$|[:：][*_\s]*$/u;
/** The lines of a merge's prompt that frame the file and the notes. A small model copies them into its answer. */
const PROMPT_FRAME = /^(?:<\/?(?:memory|notes)>|\(memory\/[^\n]+\.md\))[ \t]*(?:\n|$)/gm;
/** The line that gives the date in a prompt, as a small model repeats or translates it. It is no fact about the user. */
const DATE_LINE =
  /^[^\p{L}\p{N}]*(?:today(?:['’]s date)?|(?:the )?current date|今天的?(?:日期)?|当前日期) ?(?:is|是|为|[:：])(?=.*\d)(?:[\d\s,.:()（）/，。年月日号-]|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:星期|周)[一二三四五六日天]|\((?:UTC|[a-z]+\/[\w/+-]+)\))+$/iu;

export const isFactLine = (line: string): boolean => !FORMATTING.test(line);

const withoutDateLines = (lines: string[]) => lines.filter((line) => !DATE_LINE.test(line.replace(LIST_ITEM, "")));

const isListedFact = (line: string) =>
  LIST_ITEM.test(line) && HAS_WORDS.test(line) && !NO_FACTS.test(line.replace(LIST_ITEM, ""));

const isProseFact = (line: string) =>
  ![LIST_ITEM, FORMATTING, MODEL_REMARK, NO_FACTS].some((shape) => shape.test(line));

/**
 * The lines that state facts. If the answer has a list, only its items count. Otherwise each line is a fact, unless the
 * first line is a refusal or a remark.
 */
function factLines(answer: string): string[] {
  if (answer.startsWith(FAKE_MODEL_PREFIX)) return [];
  const lines = withoutDateLines(nonBlankLines(answer));
  if (lines.some((line) => LIST_ITEM.test(line))) return lines.filter(isListedFact);
  const prose = lines.filter((line) => !FORMATTING.test(line));
  return prose.length && isProseFact(prose[0]!) ? prose.filter(isProseFact) : [];
}

/** The facts in a model's answer, as notes. */
export function parseFacts(answer: string): string[] {
  const facts = factLines(answer).filter((line) => withoutSecrets(line) === line);
  return [...new Set(facts.map(formatNote))];
}

/**
 * Reads a model's answer as the new `MEMORY.md`. `given` are the lines that it was asked to merge. Returns "" if the
 * answer has no facts, as with a refusal or an apology.
 */
export function parseMergedFile(answer: string, given: readonly string[]): string {
  const lines = answer.replace(/\r\n?/g, "\n").replace(PROMPT_FRAME, "").split("\n");
  const normalized = withoutDateLines(lines).join("\n").trim();
  // Models often wrap the file in a code fence, with a line before or after it.
  const fenced = /^(?:.*[:：]\s*\n)?```\w*\n([\s\S]*)\n```(?:\s*\n.*)?$/.exec(normalized)?.[1];
  const text = (fenced ?? normalized).trim();
  const facts = factLines(text);
  if (!facts.length) return "";
  if (facts.some(isListedFact)) return text;
  // Prose that repeats little of what it was given may be a translation or a remark, so it replaces nothing.
  const known = new Set(queryTerms(given.join("\n")));
  const terms = queryTerms(facts.join("\n"));
  const isMerge = terms.filter((term) => known.has(term)).length * 3 >= terms.length;
  return isMerge ? text : [...given, text].join("\n");
}
