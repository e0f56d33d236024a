import { Refusal } from '../../base/errors.js';
import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { buildInfo, packagePath } from '../../base/package.js';
import { countOf } from '../../base/text/plain.js';
import { PATCHES } from '../../model/patches.js';
import { holderOf } from '../process/lock.js';
import type { Home } from '../store/home.js';
import { unfinishedRecords } from '../store/records.js';
import { supervisorLock } from './state.js';

/** The newest build that has served a home. */
interface Served {
  version: string;
  patches: readonly string[];
}

/**
 * Refuses to put this build's worker on workflows that a newer one has touched, which it could not replay.
 * Once that one is stopped and every run has finished, going back is safe.
 */
export function refuseDowngrade(home: Home): void {
  const served = readJsonIfWhole<Served>(fileOf(home));
  if (!served || !isNewer(served)) return;
  const open = unfinishedRecords(home).length;
  if (!open && !holderOf(supervisorLock(home))) return;
  const back = open ? `finish or cancel its ${countOf(open, 'open run')} with that one, and run` : 'run';
  throw new Refusal(
    'newer_worker',
    `A newer Improve (${served.version}) serves ${home.root}, and this one (${buildInfo().version}, in ${packagePath('')}) must not replace it. Use the newer one. To go back to this one, first ${back}: improve down`,
  );
}

export function noteServingBuild(home: Home): void {
  writeJson(fileOf(home), { version: buildInfo().version, patches: PATCHES } satisfies Served);
}

function isNewer({ version, patches }: Served): boolean {
  const isLater = version.localeCompare(buildInfo().version, 'en', { numeric: true }) > 0;
  return isLater || patches.some((patch) => !PATCHES.some((known) => known === patch));
}

function fileOf(home: Home): string {
  return home.path('server', 'build.json');
}
