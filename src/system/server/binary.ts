import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { link } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa, execaSync } from 'execa';
import { Refusal, rootMessage } from '../../base/errors.js';
import { entryAt, makeFolder, readJsonIfWhole, remove, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { type Env, findProgram, isExecutable } from '../../base/programs.js';
import { oneLine } from '../../base/text/plain.js';
import { withLock } from '../process/lock.js';
import { type Home, platformFolder } from '../store/home.js';
import { fetchAs } from '../web/fetch.js';
import { databaseOf } from './dev-server.js';

const OLDEST_SERVER_MINOR = 27;
const RELEASE = '1.7.0';
const RELEASES = 'https://github.com/temporalio/cli/releases/download';

interface Kept {
  path: string;
  inode: number;
}

/** The Temporal CLI, if this machine has it already. */
export function findTemporal(env: Env): string | null {
  const chosen = env.IMPROVE_TEMPORAL_BIN;
  if (chosen && !isExecutable(chosen)) {
    throw new Refusal('no_temporal', `IMPROVE_TEMPORAL_BIN is ${chosen}, which is not a program. Correct or unset it.`);
  }
  const { binary, complete } = cachePaths(env);
  const onPath = chosen ? null : findProgram('temporal', env);
  return (
    chosen ||
    (onPath && isRecent(onPath, env) ? onPath : null) ||
    (existsSync(complete) && isExecutable(binary) ? binary : null)
  );
}

/** An older server lacks Updates, or the setting that shuts its HTTP API. */
function isRecent(program: string, env: Env): boolean {
  const { stdout } = execaSync(program, ['--version'], { env, reject: false, timeout: 30_000 });
  const [, major = 0, minor = 0] = /server (\d+)\.(\d+)/i.exec(stdout ?? '') ?? [];
  return Number(major) > 1 || Number(minor) >= OLDEST_SERVER_MINOR;
}

/** Temporal's development server cannot migrate its database, so a home keeps to the binary that made it. */
export async function temporalFor(home: Home, env: Env, say: (news: string) => void): Promise<string> {
  const kept = keptTemporal(home, env);
  if (kept) return kept;
  const found = await ensureTemporal(env, say);
  const path = realpathSync(found);
  // A version manager's shim goes by the name that it is called by.
  if (!basename(path).startsWith('temporal')) return found;
  const spare = spareOf(home);
  await remove(spare);
  // A second name costs no space, and outlasts an upgrade in place. It cannot be had on another disk.
  await link(path, join(makeFolder(dirname(spare)), basename(spare))).catch(() => {});
  writeJson(home.path('server', 'temporal.json'), { path, inode: statSync(path).ino } satisfies Kept);
  return found;
}

export function keptTemporal(home: Home, env: Env): string | null {
  const kept = readJsonIfWhole<Kept>(home.path('server', 'temporal.json'));
  if (!kept || env.IMPROVE_TEMPORAL_BIN || !existsSync(databaseOf(home))) return null;
  const inOrder = entryAt(kept.path)?.ino === kept.inode ? [kept.path] : [spareOf(home), kept.path];
  return inOrder.find(isExecutable) ?? null;
}

function spareOf(home: Home): string {
  return home.path('server', 'bin', 'temporal');
}

/** Fetches it into the user's cache if need be: from conda-forge, or else the official release. */
export async function ensureTemporal(env: Env, say: (news: string) => void = () => {}): Promise<string> {
  const { prefix, binary, complete } = cachePaths(env);
  const fetchOnce = async (): Promise<string> => {
    const failures: string[] = [];
    for (const [source, install] of installers(env, prefix)) {
      if (findTemporal(env)) break;
      say(`Fetching Temporal from ${source}. This happens once.`);
      try {
        await remove(prefix);
        await install();
        writeFileSync(complete, '');
      } catch (error) {
        failures.push(`${source}: ${oneLine(rootMessage(error), 300)}`);
      }
    }
    if (findTemporal(env)) return binary;
    const fix = 'Install the Temporal CLI and put it on PATH, or set IMPROVE_TEMPORAL_BIN.';
    throw new Refusal('no_temporal', `Temporal could not be fetched (${failures.join('; ')}). ${fix}`);
  };
  return findTemporal(env) ?? withLock(`${prefix}.lock`, fetchOnce);
}

function installers(env: Env, prefix: string): [string, () => Promise<unknown>][] {
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, env)).find(Boolean);
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    'temporalio-cli',
  ];
  const release: [string, () => Promise<void>] = ['its official release', () => download(env, join(prefix, 'bin'))];
  return conda ? [['conda-forge', () => execa(conda, args, { env, stdin: 'ignore' })], release] : [release];
}

async function download(env: Env, folder: string): Promise<void> {
  const get = async (name: string): Promise<Buffer> => {
    const url = `${env.IMPROVE_TEMPORAL_MIRROR || RELEASES}/v${RELEASE}/${name}`;
    const response = await fetchAs(env, url, { signal: AbortSignal.timeout(600_000) });
    if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  };
  const name = `temporal_cli_${RELEASE}_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const [checksums, archive] = await Promise.all([get('checksums.txt'), get(name)]);
  const listed = String(checksums)
    .split('\n')
    .map((line) => line.trim().split(/\s+/).join(' '));
  if (!listed.includes(`${sha256(archive)} ${name}`)) throw new Error(`${name} does not match its checksum`);
  await execa('tar', ['-xzf', '-', '-C', makeFolder(folder), 'temporal'], { env, input: archive });
}

function cachePaths(env: Env): { prefix: string; binary: string; complete: string } {
  const prefix = join(platformFolder(env, 'cache'), 'improve', 'temporal');
  return { prefix, binary: join(prefix, 'bin', 'temporal'), complete: join(prefix, '.complete') };
}
