import { createInterface } from 'node:readline';
import { Refusal } from '../../base/errors.js';
import { countOf, oneLine } from '../../base/text/plain.js';
import type { Cleaning } from '../../features/clean/clean.js';
import type { Leftover } from '../../features/clean/leftovers.js';
import type { Area, SpaceOptions } from '../../features/clean/space.js';
import type { Answer, Call } from '../command.js';
import { indent, table } from '../render/format.js';
import { type Style, styleFor } from '../render/style.js';

interface Flags extends Partial<SpaceOptions> {
  yes?: boolean;
  force?: boolean;
  into?: string;
}

type Outcome = Cleaning & { space: Area[] };

const MORE: Partial<Record<Area['name'], string>> = {
  caches: '--caches frees all',
  logs: '--logs frees those of every finished run',
  records: '--records frees those older than 90 days',
};

export default async function clean({ improve, args: ids, options, json }: Call<Flags>): Promise<Answer> {
  const { yes, dryRun, caches, logs, records, ...request } = options;
  const style = styleFor(process.stdout);
  // Whoever names runs means only those.
  const space = async (isDry: boolean): Promise<Area[]> =>
    ids.length && !(caches || logs || records) ? [] : improve.space({ caches, logs, records, dryRun: isDry });
  const plan = { ...(await improve.clean({ ...request, ids, dryRun: true })), space: await space(true) };
  const [kept] = plan.keep;
  if (ids.length && kept && !plan.remove.length && !dryRun) {
    const fix = kept.state === 'in_use' ? 'Try again when that is over.' : 'To lose that work, add --force.';
    throw new Refusal('refused', `${kept.id} stays: ${kept.why}. ${fix}`);
  }
  if (dryRun || !hasAnything(plan)) return { json: plan, text: () => render(plan, style) };

  const canAsk = !json && process.stdin.isTTY && process.stderr.isTTY;
  if (!yes && !canAsk)
    return { json: plan, text: () => `${render(plan, style)}\n\nNothing was removed. To do it, add --yes.` };
  if (!yes && !(await confirms(plan))) return { json: plan, text: () => 'Nothing was removed.' };

  // Judged again, since the question may have stood for a while. Nothing goes that was not shown.
  const shown = plan.remove.map(({ id }) => id);
  const runs = shown.length ? await improve.clean({ ...request, ids: shown }) : { done: true, remove: [], keep: [] };
  const done = { ...runs, space: await space(false) };
  const result = { ...done, keep: [...done.keep, ...plan.keep] };
  return { json: result, text: () => render(yes ? result : done, style) };
}

function hasAnything({ remove, space }: Outcome): boolean {
  return remove.length > 0 || space.some(({ freed }) => freed > 0);
}

async function confirms(plan: Outcome): Promise<boolean> {
  process.stderr.write(`${render(plan, styleFor(process.stderr))}\n\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal.question(
      `${plan.remove.length ? `Remove the worktree and branch of ${countOf(plan.remove.length, 'run')}` : 'Free that space'}? [y/N] `,
      resolve,
    );
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function render(outcome: Outcome, style: Style): string {
  const { done, remove, keep, space } = outcome;
  const holdsWork = ({ state }: Leftover): boolean => state === 'unmerged' || state === 'uncommitted';
  const rows = table(
    [...remove, ...keep].map((leftover, index) => {
      const paint = index < remove.length && holdsWork(leftover) ? style.red : style.dim;
      return [oneLine(leftover.id), size(leftover.bytes), paint(oneLine(leftover.why, 400))];
    }),
  );
  const areas = space.map(({ name, bytes, freed }) => [
    name,
    size(done ? bytes - freed : bytes),
    freed ? `${size(freed)} ${done ? 'freed' : 'to free'}` : '',
    style.dim(bytes > freed ? (MORE[name] ?? '') : ''),
  ]);
  const section = (heading: string, lines: string[]): string =>
    lines.length ? `${heading}\n${indent(lines.join('\n'))}` : '';
  return [
    section(done ? 'Removed:' : 'To remove:', rows.slice(0, remove.length)) ||
      (!hasAnything(outcome) && 'Nothing to remove.'),
    section('Kept:', rows.slice(remove.length)),
    section('Space, for all repositories:', table(areas)),
    keep.some(holdsWork) && 'To give up the work of one, run: improve clean ID --force',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.round(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${Math.round(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
