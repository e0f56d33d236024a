import type { CommandSpec } from '../command.js';
import { AGENTS, BUDGET, CRITIC, DETACH, GRANT, HOLD, LANE, SETUP, UNATTENDED } from './options.js';

export const FOLLOW_UP: CommandSpec[] = [
  {
    usage: 'recheck <id>',
    summary: 'Check, review and commit a worktree or plan that you fixed',
    details:
      'For any run that has ended or is held. It takes the worktree and the plan as they are now, through one round. No executor runs, and an approval of the same work is reused.',
    options: [
      {
        flags: '--waive <command|path|finding>',
        description: 'let this gate fail or this path change, or overrule this finding (repeatable)',
        type: 'list',
      },
      { flags: '--reason <text>', description: 'why you waive it, for the commit' },
      { flags: '--trust-setup', description: 'run setup on this work with your own files, variables and network' },
      ...[HOLD, SETUP, BUDGET, UNATTENDED, DETACH, ...CRITIC],
    ],
    examples: [
      'recheck 001',
      'recheck 001 --waive "grep -rn old docs/" --reason "The changelog names it."',
      'recheck 001 --waive F3 --reason "No caller passes null."',
    ],
  },
  {
    usage: 'amend <id> <request>',
    summary: 'Have the executor make one more change to an approved run',
    details:
      'The request is a text or a file, of up to 16,384 characters. The result is one more commit. If that fails, the earlier one is kept.',
    options: [HOLD, LANE, GRANT, SETUP, BUDGET, UNATTENDED, DETACH, ...AGENTS],
    examples: ['amend 001 "Handle negative amounts too."', 'amend 001 remarks.md'],
  },
  {
    usage: 'review [branch] [pinned...]',
    summary: 'Run the gates and both reviewers on a branch of your own',
    details:
      'It commits nothing, and exits 0 if the branch is approved. As "review correctness|elegance WORKTREE TREE DOSSIER" it has one agent review an exact tree, as "scout" does.',
    words: ['correctness', 'elegance'],
    options: [
      { flags: '--base <ref>', description: 'what it branched from (default: the default branch)' },
      { flags: '--plan <plan>', description: 'hold it to this plan, its gates and its scope' },
      ...[SETUP, BUDGET, UNATTENDED, DETACH, ...CRITIC],
    ],
    examples: [
      'review',
      'review my-branch --base origin/main --plan 012',
      'review correctness "$worktree" "$tree" notes.md',
    ],
  },
];
