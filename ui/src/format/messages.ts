// The engine words a failure once, for assistants, terminals and the window alike.

/** A command, an argument, a tool's name, or the reader as a third party. */
const FOR_OTHERS = /`|\b[a-z]+(_[a-z]+)+\b|\b[Tt]he person\b/;

/** The sentences of a next step that the person can follow in the window. */
export const stepsInWindow = (step: string) =>
  (step.match(/\S.*?(?:\.(?= )|$)/gs) ?? []).filter((sentence) => !FOR_OTHERS.test(sentence)).join(" ");

/** Any other first word may be the name of a file or a repository, and keeps its case. */
const OPENING_WORD = /^(an?|another|could|its?|no|nothing|one|only|recording|that|the|there|this|too|unknown|while) /;

export const asSentence = (text: string) =>
  OPENING_WORD.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
