import type { CommandSpec } from '../command.js';

export const INSTALLATION: CommandSpec[] = [
  {
    usage: 'up [repositories...]',
    summary: 'Start the server and the worker',
    details: 'Commands that need them do this themselves. It registers the repositories, or the current one.',
    options: [{ flags: '--foreground', description: 'supervise them from this process' }],
    examples: ['up', 'up --foreground'],
  },
  {
    usage: 'down',
    summary: 'Stop the server and the worker',
    details: 'Running agents go on, and the next "up" picks their runs up.',
    options: [{ flags: '--force', description: 'end running agents too' }],
    examples: ['down', 'down --force'],
  },
  {
    usage: 'worker [repositories...]',
    summary: 'Serve repositories in the foreground, as on a cluster',
    examples: ['worker /srv/app /srv/api'],
  },
];
