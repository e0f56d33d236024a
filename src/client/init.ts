import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { writeOnce } from '../base/files.js';
import { examplePlan } from '../features/setup/example-plan.js';
import { type Proposal, proposeConfig } from '../features/setup/propose.js';
import { Backlog } from '../system/backlog/folder.js';
import { findCommit, openRepository } from '../system/git/repository.js';
import { resolveSettings } from '../system/store/settings.js';
import type { Caller } from './caller.js';

export interface Initialised {
  config: Proposal;
  /** From the repository's root. */
  written: string[];
  /** Files that were there already, and are as they were. */
  kept: string[];
}

/** Proposes a configuration and an example plan, and writes those that are missing. */
export async function init(
  { cwd, env }: Caller,
  { repository: path = '.', dryRun = false } = {},
): Promise<Initialised> {
  const repository = await openRepository(resolve(cwd, path), env);
  const backlog = new Backlog(repository.root, resolveSettings(repository.root, env).plans);
  const config = await proposeConfig(repository.root);
  const folder = backlog.folders.find((candidate) => existsSync(candidate)) ?? String(backlog.folders[0]);
  const files = {
    [join(repository.root, 'improve.json')]: `${JSON.stringify(config, null, 2)}\n`,
    [join(folder, 'example.md')]: examplePlan(await findCommit(repository, 'HEAD'), config.gates.at(-1)),
  };

  const result: Initialised = { config, written: [], kept: [] };
  for (const [file, content] of Object.entries(files)) {
    if (existsSync(file)) result.kept.push(backlog.nameOf(file));
    else if (!dryRun) {
      mkdirSync(dirname(file), { recursive: true });
      if (writeOnce(file, content, 0o666)) result.written.push(backlog.nameOf(file));
    }
  }
  return result;
}
