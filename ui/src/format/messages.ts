// The engine words a failure once, for assistants, terminals and the window alike.
import { TOOLS_AND_ARGUMENTS } from "../api/toolNames";

/** It has a command, a tool or an argument in it, or the reader as a third party. */
const isForOthers = (sentence: string) =>
  /`|\b[Tt]he person\b/.test(sentence) ||
  sentence.split(/[.,:;]?(?: |$)/).some((it) => TOOLS_AND_ARGUMENTS.includes(it));

const sentencesOf = (text: string) => text.match(/\S.*?(?:\.(?= )|$)/gm) ?? [];

/** The sentences of a next step that the person can follow in the window. */
export const stepsInWindow = (step: string) =>
  sentencesOf(step)
    .filter((sentence) => !isForOthers(sentence))
    .join(" ");

/** For a text that says what happened, and then what to do. Its first sentence stays, whatever it holds. */
export function inWindow(text: string): string {
  const [first = ""] = sentencesOf(text);
  const rest = text.slice(text.indexOf(first) + first.length);
  return `${first}${rest.charAt(0)}${stepsInWindow(rest)}`.trimEnd();
}

/** Any other first word may be the name of a file or a repository, and keeps its case. */
const OPENING_WORD = /^(an?|another|could|its?|no|nothing|one|only|recording|that|the|there|this|too|unknown|while) /;

export const asSentence = (text: string) =>
  OPENING_WORD.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
