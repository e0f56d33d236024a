/**
 * Every change to a workflow since the first release. A history that has one cannot be replayed by a build that lacks
 * it, so such a build refuses to take over a home. None is ever removed.
 */
export const PATCHES = [
  // `recover --budget` counts in any wait, and "the first budget again" no longer compounds.
  'budget-with-any-recovery',
  // Grants and environments are applied by the workflow, once it has accepted their move.
  'staged-with-a-move',
  // Hosts that suit equally are chosen by name, so that two starts of one text meet.
  'hosts-by-name',
  // `"proof": "require"` holds an unproven change.
  'hold-unproven',
  // A plan from an outsider's issue waits for the owner.
  'approve-outside-issue',
  // The run's host checks a move for the owner's mark before it is taken.
  'admit-moves',
  // A launcher and a sensitive issue wait for the owner, as an outsider's issue does.
  'owner-confirms',
  // Landings, watchers, resolutions and amendments are started as children, and not through the outbox.
  'own-children',
  // Proof is settled beside the reviews, and the findings' scripts are run after them.
  'evidence',
  // A workflow that could not open a record still gets its repository and host as search attributes.
  'show-failed-starts',
  // A watcher tells its owner of an outage that does not end.
  'watch-to-the-end',
] as const;

export type Patch = (typeof PATCHES)[number];
