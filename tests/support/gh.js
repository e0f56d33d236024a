import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../../dist/src/base/programs.js';
import { withLock } from '../../dist/src/system/process/lock.js';
import { SCRATCH } from './scratch.js';

/** A copy of the tests' own, from conda-forge, and never the developer's. `IMPROVE_TEST_GH` names another. */
async function installGh() {
  const prefix = join(SCRATCH, 'gh');
  const complete = join(prefix, '.complete');
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, process.env)).find(Boolean);
  await withLock(`${prefix}.lock`, async () => {
    if (!conda || existsSync(complete)) return;
    await execa(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      'gh',
    ]);
    writeFileSync(complete, '');
  });
  return existsSync(complete) ? join(prefix, 'bin/gh') : null;
}

export const GH = process.env.IMPROVE_TEST_GH ?? (await installGh());

/** A test's options. */
export const NEEDS_GH = { skip: !GH && 'needs micromamba, mamba or conda to install gh, or IMPROVE_TEST_GH' };
