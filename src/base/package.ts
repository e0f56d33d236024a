import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A path inside the installed package. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../../${path}`, import.meta.url));
}

/** The package's version, and a digest of its sources that tells two builds of one version apart. */
export function buildInfo(): { version: string; digest: string } {
  return JSON.parse(readFileSync(packagePath('dist/build.json'), 'utf8'));
}
