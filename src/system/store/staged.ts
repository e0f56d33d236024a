// Grants and environments never travel through Temporal, and must not take effect with a move that is refused.
// So the owner's command leaves them here under a random name, and the workflow applies them once it has accepted.

import { rmSync } from 'node:fs';
import { readJson } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import type { Grant, Model } from '../../model/options.js';
import { leftFile, withLeftOnDisk } from './left-on-disk.js';
import type { RunRecord } from './records.js';
import type { Settings } from './settings.js';

export interface Staged {
  grants?: Grant[];
  env?: Env;
  /** Any of the settings, and the executor's model. */
  settings?: Partial<Settings> & { executor?: Model };
}

/** Runs `send` with the name of what it staged, if there was anything. If that fails, nothing is left. */
export function withStaged<T>(record: RunRecord, changes: Staged, send: (name?: string) => Promise<T>): Promise<T> {
  return changes.grants || changes.env ? withLeftOnDisk(record.path('staged'), changes, send) : send();
}

/** Safe to repeat. A name that nobody staged changes nothing. */
export function applyStaged(record: RunRecord, name: string): void {
  const file = leftFile(record.path('staged'), name);
  const { grants, env, settings } = readJson<Staged>(file) ?? {};
  if (env) record.saveEnvironment(env);
  if (grants || settings) {
    const spec = record.spec<{ grants?: Grant[]; settings: Settings }>();
    const { executor, ...changed } = settings ?? {};
    record.saveSpec({
      ...spec,
      ...(grants && { grants: [...new Set([...(spec.grants ?? []), ...grants])] }),
      ...(executor && { executor }),
      settings: { ...spec.settings, ...changed },
    });
  }
  rmSync(file, { force: true });
}
