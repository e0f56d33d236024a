export const SEARCH_ATTRIBUTES = [
  'ImproveRepository',
  'ImprovePlan',
  'ImprovePhase',
  'ImproveOutcome',
  'ImproveReason',
] as const;

/** A repository as its search attribute. That holds 255 characters, and no query matches a quote or a backslash. */
export function repositoryKeyword(root: string): string {
  return root.slice(-255).replace(/["\\\p{Cc}]/gu, '_');
}
