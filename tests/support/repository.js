import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { openRepository } from '../../dist/src/system/git/repository.js';
import { cleanEnv, folderFor } from './scratch.js';

/** A repository and nothing else: no model and no server. */
export async function openScratchRepository(t, extraEnv = {}) {
  const folder = folderFor(t);
  const root = join(folder, 'repo');
  const env = { ...cleanEnv(), GIT_CONFIG_GLOBAL: join(folder, 'gitconfig'), ...extraEnv };
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const write = (files) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(resolve(root, path)), { recursive: true });
      writeFileSync(resolve(root, path), content);
    }
  };
  const commit = (files) => {
    write(files);
    git('add', '-A');
    git('commit', '-qm', 'More', '--allow-empty');
    return git('rev-parse', 'HEAD');
  };
  write({ [env.GIT_CONFIG_GLOBAL]: '[user]\nname = Test\nemail = test@example.invalid\n', README: 'A project.\n' });
  git('init', '-q', '-b', 'trunk');
  const start = commit({});
  return { folder, root, env, git, write, commit, start, repository: await openRepository(root, env) };
}
