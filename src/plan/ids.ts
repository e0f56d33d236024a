const NUMBERED = /^(?:plan[-_ ]?)?(\d{1,6}[a-z]?)(?:[-_. ](.*))?\.(?:md|markdown)$/i;
/** GSD numbers a phase's plans and notes alike. */
const OF_A_PHASE =
  /^\d+(?:\.\d+)?-(?:\d+-(?:PLAN|SUMMARY)|CONTEXT|RESEARCH|VALIDATION|VERIFICATION|UAT|UI-SPEC|DISCUSSION-LOG)\.md$/;
const DATED = /^\d{4}-\d{2}-\d{2}/;
/** What a plan's execution leaves beside it under the same number. Only the whole slug counts. */
const BY_PRODUCT =
  /^(?:(?:audit|execution|final|review|spike)[-_ ])?(?:findings|notes|report|results?|summary|log|handoff|evidence|outcome|index|readme|overview|template)$/i;

/** The number of the plan in this file, or null if the file is not a numbered plan. */
export function planIdOf(fileName: string): string | null {
  const name = fileName.slice(fileName.lastIndexOf('/') + 1);
  const id = NUMBERED.exec(name)?.[1];
  return id === undefined || DATED.test(name) || OF_A_PHASE.test(name) ? null : id;
}

/** Whether it is named like what a plan leaves beside it. It is a plan after all if no other file has its number. */
export function looksLikeAByProduct(fileName: string): boolean {
  return BY_PRODUCT.test(NUMBERED.exec(fileName)?.[2] ?? '');
}

/** "12", "012" or "12a", as against a path or a name. */
export function isPlanNumber(text: string): boolean {
  return /^\d+[a-z]?$/.test(text);
}

export function sameId(a: string, b: string): boolean {
  return idKey(a) === idKey(b);
}

/** One spelling for "12" and "012", to key maps by. */
export function idKey(id: string): string {
  const key = id.trim().toLowerCase();
  return isPlanNumber(key) ? key.replace(/^0+(?=\d)/, '') : key;
}

export function uniqueIds(ids: string[]): string[] {
  return [...new Map(ids.map((id) => [idKey(id), id])).values()];
}
