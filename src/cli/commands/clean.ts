import { createInterface } from 'node:readline';
import { Refusal } from '../../base/errors.js';
import { countOf, oneLine } from '../../base/text/plain.js';
import type { Cleaning } from '../../features/clean/clean.js';
import type { Leftover } from '../../features/clean/leftovers.js';
import type { Answer, Call } from '../command.js';
import { indent, table } from '../render/format.js';
import { type Style, styleFor } from '../render/style.js';

interface Flags {
  yes?: boolean;
  dryRun?: boolean;
  force?: boolean;
  into?: string;
}

export default async function clean({ improve, args: ids, options, json }: Call<Flags>): Promise<Answer> {
  const { yes, dryRun, ...request } = options;
  const style = styleFor(process.stdout);
  const plan = await improve.clean({ ...request, ids, dryRun: true });
  const [kept] = plan.keep;
  if (ids.length && kept && !plan.remove.length && !dryRun) {
    const fix = kept.state === 'in_use' ? 'Try again when that is over.' : 'To lose that work, add --force.';
    throw new Refusal('refused', `${kept.id} stays: ${kept.why}. ${fix}`);
  }
  if (dryRun || !plan.remove.length) return { json: plan, text: () => render(plan, style) };

  const canAsk = !json && process.stdin.isTTY && process.stderr.isTTY;
  if (!yes && !canAsk)
    return { json: plan, text: () => `${render(plan, style)}\n\nNothing was removed. To do it, add --yes.` };
  if (!yes && !(await confirms(plan))) return { json: plan, text: () => 'Nothing was removed.' };

  // Judged again, since the question may have stood for a while. Nothing goes that was not shown.
  const done = await improve.clean({ ...request, ids: plan.remove.map(({ id }) => id) });
  const result = { ...done, keep: [...done.keep, ...plan.keep] };
  return { json: result, text: () => render(yes ? result : done, style) };
}

async function confirms(plan: Cleaning): Promise<boolean> {
  process.stderr.write(`${render(plan, styleFor(process.stderr))}\n\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal.question(`Remove the worktree and branch of ${countOf(plan.remove.length, 'run')}? [y/N] `, resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function render({ done, remove, keep }: Cleaning, style: Style): string {
  const holdsWork = ({ state }: Leftover): boolean => state === 'unmerged' || state === 'uncommitted';
  const rows = table(
    [...remove, ...keep].map((leftover, index) => {
      const paint = index < remove.length && holdsWork(leftover) ? style.red : style.dim;
      return [oneLine(leftover.id), paint(oneLine(leftover.why, 400))];
    }),
  );
  const section = (heading: string, lines: string[]): string =>
    lines.length ? `${heading}\n${indent(lines.join('\n'))}` : '';
  return [
    section(done ? 'Removed:' : 'To remove:', rows.slice(0, remove.length)) || 'Nothing to remove.',
    section('Kept:', rows.slice(remove.length)),
    keep.some(holdsWork) && 'To give up the work of one, run: improve clean ID --force',
  ]
    .filter(Boolean)
    .join('\n\n');
}
