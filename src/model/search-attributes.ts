const FIRST_ATTRIBUTES = [
  'ImproveRepository',
  'ImprovePlan',
  'ImprovePhase',
  'ImproveOutcome',
  'ImproveReason',
] as const;

export const SEARCH_ATTRIBUTES = [...FIRST_ATTRIBUTES, 'ImproveHost', 'ImproveNeedsYou'] as const;

export type SearchAttribute = (typeof SEARCH_ATTRIBUTES)[number];

/** What a workflow must know of its server. Histories of earlier releases have only `searchable`. */
export interface ServerTraits {
  searchable: boolean;
  /** The search attributes that the namespace has. Setting another would stall the workflow. */
  attributes?: SearchAttribute[];
  /** Whether each heartbeat is billed. */
  isMetered?: boolean;
}

export function attributesOf({ searchable, attributes }: ServerTraits): readonly SearchAttribute[] {
  return attributes ?? (searchable ? FIRST_ATTRIBUTES : []);
}

/** A repository as its search attribute. That holds 255 characters, and no query matches a quote or a backslash. */
export function repositoryKeyword(root: string): string {
  return root.slice(-255).replace(/["\\\p{Cc}]/gu, '_');
}
