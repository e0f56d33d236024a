import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';

/** Runs `send` with the random name under which `value` lies in that folder. If that fails, nothing is left. */
export async function withLeftOnDisk<T>(folder: string, value: object, send: (name: string) => Promise<T>): Promise<T> {
  const name = randomUUID();
  writeJson(leftFile(folder, name), value);
  try {
    return await send(name);
  } catch (error) {
    rmSync(leftFile(folder, name), { force: true });
    throw error;
  }
}

/** The name has come through Temporal. */
export function leftFile(folder: string, name: string): string {
  return join(folder, `${safeName(String(name))}.json`);
}
