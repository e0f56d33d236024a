import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../base/programs.js';

export interface UserFolders {
  home: string;
  config: string;
  data: string;
  cache: string;
}

/** Where toolchains look, which on macOS too is mostly where the XDG variables say. */
export function userFolders(env: Env): UserFolders {
  const home = env.HOME || homedir();
  return {
    home,
    config: env.XDG_CONFIG_HOME || join(home, '.config'),
    data: env.XDG_DATA_HOME || join(home, '.local/share'),
    cache: env.XDG_CACHE_HOME || join(home, '.cache'),
  };
}
