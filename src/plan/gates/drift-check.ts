import type { Gate } from '../types.js';
import { isLook } from './commands.js';
import type { Call } from './shell.js';

/**
 * Whether a gate asks git that nothing is uncommitted, as one does after regenerating files. That cannot hold on a
 * staged change. `calls` are all that it runs.
 */
export function isDriftCheck({ expect }: Gate, calls: Call[]): boolean {
  const wantsSilence = expect.kind === 'succeeds' || expect.kind === 'nothing' || ('max' in expect && expect.max === 0);
  const ofGit = (verb: string): Call[] => calls.filter(({ program, args }) => program === 'git' && args.includes(verb));
  const statuses = ofGit('status');
  const readsTheChange = ofGit('diff').some(({ args }) => args.some((arg) => /^(?:HEAD|--cached|--staged)$/.test(arg)));
  if (!wantsSilence || !statuses.length || readsTheChange) return false;
  if (calls.some((call) => call.program && !isLook(call))) return true;

  // With nothing that could regenerate a file, a path or a filter means that it asks what the change has touched.
  const namesAPath = statuses.some(({ args }) => args.some((arg) => arg !== 'status' && !arg.startsWith('-')));
  return !namesAPath && calls.every(({ program }) => /^(?:git|test|\[\[?|wc|cd)$/.test(program));
}
