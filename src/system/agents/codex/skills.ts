import { join } from 'node:path';
import { entryAt, remove } from '../../../base/files.js';

/**
 * Takes a checkout's own skills out of it before read-only agents start there. Codex loads a skill whose `$name`
 * appears in the prompt, even in an untrusted project, and a prompt quotes the diff.
 */
export async function removeSkills(checkout: string): Promise<void> {
  for (const folder of ['.agents', '.codex'].map((name) => join(checkout, name))) {
    await remove(entryAt(folder)?.isSymbolicLink() ? folder : join(folder, 'skills'));
  }
}
