// Whether a text says a thing. Its wording is free; its names and numbers are not.

const SMALL_WORDS =
  /^(?:the|and|for|with|that|this|from|into|are|was|its|our|yes|not|use|should|would|what|which|how)$/;

/** Each "D3" or "q-1" in the text, as "D3" and "Q1". */
export function decisionIdsIn(text: string): string[] {
  return Array.from(text.matchAll(/\b([a-z]{1,3})-?(\d+)\b/gi), ([, kind, number]) =>
    `${kind}${Number(number)}`.toUpperCase(),
  );
}

/** "Node 0.8" is in "Node.js v0.8", and not in "Node 0.80". */
export function names(text: string, name: string): boolean {
  const words = name
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/\W/g, '\\$&'));
  return new RegExp(`${words.join('(?:\\.?js)?[\\s`*]+(?:version |v(?=\\d))?')}(?!(?<=\\d)\\d)`, 'i').test(text);
}

/** By the decision's id, by the id that the Decision Log pairs it with, or by most of the words of its answer. */
export function carries(
  text: string,
  { id, question, answer }: Record<'id' | 'question' | 'answer', string>,
  log: string,
): boolean {
  const openings = log.split('\n').map((line) => decisionIdsIn(line.split(/[:.] /)[0] ?? ''));
  const ids = [id, ...(openings.find((named) => named.includes(id)) ?? [])];
  if (decisionIdsIn(text).some((named) => ids.includes(named))) return true;

  // "Yes" says nothing by itself.
  const wanted = stemsOf(answer).length ? stemsOf(answer) : stemsOf(question);
  const said = new Set(stemsOf(text));
  const missing = wanted.filter((stem) => !said.has(stem));
  return wanted.length > 0 && missing.length <= wanted.length / 2 && !missing.some((stem) => /^\d/.test(stem));
}

function stemsOf(text: string): string[] {
  const words = text.toLowerCase().match(/\d+(?:\.\d+)*|\p{L}{3,}/gu) ?? [];
  const stems = words
    .filter((word) => !SMALL_WORDS.test(word))
    .map((word) => (/^\d/.test(word) ? word : word.slice(0, 4)));
  return [...new Set(stems)];
}
