import type { CommandSpec } from '../command.js';
import { BUDGET, DETACH, PULL_REQUESTS } from './options.js';

export const AFTERWARDS: CommandSpec[] = [
  {
    usage: 'land <ids...>',
    summary: 'Put approved work on your branch, or into pull requests',
    details:
      'It takes runs or batches, replays one commit per plan on the tip of the branch, and runs their gates there. A plan that conflicts or fails is left out. Only --resolve and --watch spend tokens.',
    options: [
      { flags: '--onto <branch>', description: 'the branch that the work is for (default: the current one)' },
      { flags: '--resolve', description: 'have the executor resolve conflicts, with gates and both reviews' },
      { flags: '--again', description: 'land work that was reverted on that branch too' },
      ...PULL_REQUESTS,
      { flags: '--draft', description: 'with --pr: open them as drafts' },
      { ...BUDGET, description: 'the most tokens for --resolve and --watch, such as 500k' },
      { flags: '--dry-run', description: 'show what applies and what conflicts, and change nothing' },
      DETACH,
    ],
    examples: ['land 001', 'land batch-shop --resolve', 'land batch-shop --pr --watch'],
  },
  {
    usage: 'report [id]',
    summary: 'Print a full report of a run or a batch',
    details: 'It prints Markdown, with every round and follow-up of a change, and needs no server.',
    options: [{ flags: '--html', description: 'print one self-contained page instead' }],
    examples: ['report batch-shop', 'report batch-shop --html > report.html'],
  },
  {
    usage: 'ui [id]',
    summary: "Open Temporal's web UI",
    details: 'It prints the address, and in a terminal opens it in your browser.',
    options: [
      {
        flags: '--filter <name>',
        description: 'list what needs you, runs that are waiting, blocked or running, or those of this repository',
        values: ['waiting', 'blocked', 'running', 'repository'],
      },
      { flags: '--no-open', description: 'only print the address' },
    ],
    examples: ['ui', 'ui 001-fix', 'ui --filter waiting'],
  },
  {
    usage: 'integrate <ids...>',
    summary: 'Merge checkpoints onto a new branch, and run all their gates on it',
    details:
      'It takes a batch or several runs, and names the plans that conflict or break each other. It spends no tokens, leaves your branch alone and never pushes.',
    options: [{ flags: '--base <ref>', description: 'start the branch here (default: HEAD)' }, DETACH],
    examples: ['integrate batch-shop', 'integrate 001-fix 004-cache --base origin/main'],
  },
  {
    usage: 'verify <commit> [repository]',
    summary: 'Check that a commit is the one that its gates and reviews approved',
    details: "It reads the run's record, with no server and no model, and exits 1 if the commit is not.",
    options: [{ flags: '--gates', description: 'also run the gates again, sandboxed, in a fresh checkout' }],
    examples: ['verify HEAD', 'verify improve/001-fix-add-k3f9 --gates'],
  },
  {
    usage: 'clean [ids...]',
    summary: 'Remove merged or abandoned runs, and free disk space',
    details:
      'It shows what it would remove, and asks: the worktrees and branches of such runs, demos, and caches and logs older than 30 days. Records stay, and so do unfinished runs.',
    options: [
      { flags: '--yes', description: 'do not ask; outside a terminal nothing is removed without this' },
      { flags: '--dry-run', description: 'only show what would be removed' },
      { flags: '--force', description: 'remove unmerged and uncommitted work too' },
      { flags: '--into <branch>', description: 'what counts as merged (default: your branch, or origin/HEAD)' },
      { flags: '--caches', description: 'remove all package caches' },
      { flags: '--logs', description: 'remove the logs of every finished run' },
      { flags: '--records', description: 'remove records older than 90 days; their commits can no longer be verified' },
    ],
    examples: ['clean', 'clean --into origin/main --yes', 'clean 003-cache --force'],
  },
];
