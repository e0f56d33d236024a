import { STRICTNESS } from '../../model/status/refine.js';
import type { CommandSpec } from '../command.js';
import { BUDGET, CRITIC, DETACH, UNATTENDED } from './options.js';

export const REFINE: CommandSpec[] = [
  {
    usage: 'refine [file]',
    summary: 'Check a plan against the code, and rewrite it in place',
    details:
      'Makes one pass over an ExecPlan: FILE, a work item, or the current one under .agent. With --converge, takes any draft through as many passes as it needs to become a proposed plan.',
    options: [
      { flags: '--converge', description: 'repeat until code finds nothing left to improve' },
      { flags: '--again', description: 'make a pass even after "skip" or "Plan is ready."' },
      {
        flags: '--request <text>',
        description: 'with --converge: what you want and what you have decided, as text or a file',
      },
      {
        flags: '--strictness <profile>',
        description: 'with --converge: fast, balanced (the default) or strict',
        values: STRICTNESS,
      },
      {
        flags: '--time-limit <minutes>',
        description: 'with --converge: start no pass after this much work (default: 120)',
        type: 'number',
      },
      {
        flags: '--answer-within <minutes>',
        description: 'with --converge: how long a question waits for you (default: 15)',
        type: 'number',
      },
      {
        flags: '--iteration <n>',
        description: 'with --converge: the count so far, if the plan has no marker',
        type: 'number',
      },
      BUDGET,
      UNATTENDED,
      DETACH,
      ...CRITIC,
    ],
    examples: ['refine', 'refine .agent/work/retry-queue', 'refine --converge design.md --budget 800k'],
  },
  {
    usage: 'scout <worktree> <tree> <dossier>',
    summary: 'Have one read-only agent look into an exact tree',
    details:
      'TREE must be what "improve candidate WORKTREE" prints now. DOSSIER is a file or text. The verdict approves no checkpoint.',
    options: [BUDGET, UNATTENDED, DETACH, ...CRITIC],
    examples: ['scout . "$tree" "Find queries that run once for each row."'],
  },
];
