import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export type Env = Record<string, string | undefined>;

export function findProgram(name: string, env: Env): string | null {
  return (
    searchPath(env)
      .map((folder) => join(folder, name))
      .find(isExecutable) ?? null
  );
}

/** The Node that runs this process or, once an upgrade has removed that, the one on PATH. */
export function nodeProgram(): string {
  return isExecutable(process.execPath) ? process.execPath : (findProgram('node', process.env) ?? process.execPath);
}

/** PATH without its relative entries, which in a worktree would find programs that an agent wrote. */
export function searchPath(env: Env): string[] {
  return (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
