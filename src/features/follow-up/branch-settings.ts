// A branch under review that is checked out brings its own improve.json. That may name checks, and not open the sandbox.

import { isDeepStrictEqual } from 'node:util';
import { decodeText } from '../../base/text/decode.js';
import { listOf } from '../../base/text/plain.js';
import type { Project } from '../../engine/project.js';
import { gitOrNull, RAW } from '../../system/git/git.js';
import { CONFIG_FILE, parseConfig, readConfigs } from '../../system/store/config.js';
import { type Settings, settingsFrom } from '../../system/store/settings.js';

/** `setup` here only says whose its commands are. They still run. */
const GRANTING = ['setup', 'setupInputs', 'allow', 'network', 'passEnv', 'notify'] as const;

/** The settings for a review of `tip`, with the base's grants if the branch has edited those of the checkout. */
export async function settingsToReview(
  { repository, spec }: Project,
  tip: string,
): Promise<{ settings: Settings; warnings: string[] }> {
  const { settings, base } = spec;
  const fileAt = (commit: string) => gitOrNull(repository, ['cat-file', 'blob', `${commit}:${CONFIG_FILE}`], RAW);
  const [onBase, onBranch, checkedOut] = await Promise.all([fileAt(base), fileAt(tip), fileAt('HEAD')]);
  if (onBranch === onBase || onBranch !== checkedOut) return { settings, warnings: [] };

  const name = `${CONFIG_FILE} of ${base.slice(0, 10)}`;
  const config = parseConfig(decodeText(Buffer.from(onBase ?? '', 'latin1'), name), name);
  const own = settingsFrom([...readConfigs(null, repository.env), config], repository.env);
  const services = Object.entries(settings.services ?? {}).map(([key, service]) => {
    const isNew = service.sandbox === false && !isDeepStrictEqual(service, own.services?.[key]);
    return [key, isNew ? { ...service, sandbox: undefined, stop: undefined } : service] as const;
  });
  const reviewed: Settings = {
    ...settings,
    ...Object.fromEntries(GRANTING.map((key) => [key, own[key]])),
    services: settings.services && Object.fromEntries(services),
  };
  const differing = [...GRANTING, 'services' as const].filter(
    (key) => !isDeepStrictEqual(reviewed[key], settings[key]),
  );
  const keys = [...new Set(differing.map((key) => `"${key === 'setupInputs' ? 'setup' : key}"`))];
  const warning = `The branch edits ${listOf(keys)} in ${CONFIG_FILE}. Under review it gets no more of this machine than its base.`;
  return { settings: reviewed, warnings: keys.length ? [warning] : [] };
}
