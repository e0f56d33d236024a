import { entryAt } from '../../base/files.js';
import { runForOutput } from './output.js';

const PATHS_A_CALL = 500;

/** The bytes that these take on disk. A file with several names counts once. */
export async function diskUsage(paths: string[]): Promise<number> {
  const present = paths.filter(entryAt);
  let kibibytes = 0;
  for (let at = 0; at < present.length; at += PATHS_A_CALL) {
    const args = ['-skc', '--', ...present.slice(at, at + PATHS_A_CALL)];
    const { stdout } = await runForOutput('du', args, { env: { PATH: `${process.env.PATH}:/usr/bin` } });
    kibibytes += Number.parseInt(stdout.slice(stdout.lastIndexOf('\n') + 1), 10) || 0;
  }
  return kibibytes * 1024;
}
