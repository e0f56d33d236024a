// A sandbox's home folder is its own, so tools can write there. Links lead from it to what it may read of the user's.

import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { entryAt, isInside, makeFolder, outermost } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import type { UserFolders } from './user-folders.js';

/** Makes that folder in `parent`. `targets` has, for each of the user's paths, what a link in its place leads to. */
export function furnishHome(parent: string, user: UserFolders, targets: Record<string, string>): string {
  const places = { '.config': user.config, '.local/share': user.data, '': user.home };
  const links = new Map(
    Object.entries(targets).flatMap(([path, target]): [string, string][] => {
      const [name = '', folder] = Object.entries(places).find(([, place]) => isInside(place, path)) ?? [];
      return folder && path !== user.home ? [[join('/', name, relative(folder, path)), target]] : [];
    }),
  );
  // One that a sandbox has had is never written again, since it may by now hold a link to anywhere.
  const home = join(parent, `home-${sha256(JSON.stringify([...links].sort())).slice(0, 8)}`);
  if (entryAt(home)) return home;
  const draft = join(parent, 'home-draft');
  rmSync(draft, { recursive: true, force: true });
  makeFolder(draft);
  for (const name of outermost([...links.keys()])) {
    makeFolder(dirname(join(draft, name)));
    symlinkSync(String(links.get(name)), join(draft, name));
  }
  renameSync(draft, home);
  return home;
}

export function homeVariables(home: string, javaOptions = ''): Record<string, string> {
  return {
    HOME: home,
    // The JVM takes its home folder from the list of users.
    JAVA_TOOL_OPTIONS: `${javaOptions} -Duser.home="${home}"`.trim(),
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_STATE_HOME: join(home, '.local/state'),
  };
}
