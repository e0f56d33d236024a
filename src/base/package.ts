import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A path inside the installed package. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../../${path}`, import.meta.url));
}

export interface Build {
  version: string;
  /** Of its sources, to tell two builds of one version apart. */
  digest: string;
}

export function buildInfo(): Build {
  return JSON.parse(readFileSync(packagePath('dist/build.json'), 'utf8'));
}
