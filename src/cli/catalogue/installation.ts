import type { CommandSpec } from '../command.js';

export const INSTALLATION: CommandSpec[] = [
  {
    usage: 'demo',
    summary: 'Run an example repository through the whole pipeline',
    details: 'The model is scripted, so it needs no account. Everything else is real.',
    options: [
      { flags: '--audit', description: 'show the whole loop: audit, plan, scrutinize, execute' },
      { flags: '--live', description: 'use your own Codex sign-in and real models' },
    ],
    examples: ['demo', 'demo --audit', 'demo --live'],
  },
  {
    usage: 'init [repository]',
    summary: 'Propose improve.json and an example plan',
    details: 'It tries the setup and gates that it proposes, in the sandbox, and overwrites nothing.',
    options: [
      { flags: '--dry-run', description: 'print the proposal, and run and write nothing' },
      { flags: '--no-run', description: 'write the proposal without trying it' },
    ],
    examples: ['init'],
  },
  { usage: 'doctor', summary: 'Check git, Codex, its sign-in, sandbox and models, and Temporal', examples: ['doctor'] },
  {
    usage: 'up [repositories...]',
    summary: 'Start the server and the worker',
    details: 'Commands that need them do this themselves. It registers the repositories, or the current one.',
    options: [
      { flags: '--foreground', description: 'supervise them from this process' },
      {
        flags: '--unit [manager]',
        description: 'print a systemd or launchd unit that does so across reboots',
        values: ['systemd', 'launchd'],
      },
    ],
    examples: ['up', 'up --foreground', 'up --unit > ~/.config/systemd/user/improve.service'],
  },
  {
    usage: 'down',
    summary: 'Stop the server and the worker',
    details: 'Running agents keep working, and the next "up" picks their runs up.',
    options: [{ flags: '--force', description: 'end running agents too' }],
    examples: ['down', 'down --force'],
  },
  {
    usage: 'worker [repositories...]',
    summary: 'Serve repositories in the foreground, as on a cluster',
    details: 'It prints a line whenever some work starts, waits or ends.',
    options: [{ flags: '--metrics <address>', description: "serve the Temporal SDK's Prometheus metrics there" }],
    examples: ['worker /srv/app /srv/api', 'worker /srv/app --metrics 127.0.0.1:9464'],
  },
  {
    usage: 'completion <shell>',
    summary: 'Print completion for bash, zsh or fish',
    words: ['bash', 'zsh', 'fish'],
    examples: ['completion bash >> ~/.bashrc', 'completion fish > ~/.config/fish/completions/improve.fish'],
  },
];
