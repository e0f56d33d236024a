// A shell that is set up for the user's checkout, as by an active virtual environment, would make a gate test that
// code instead of the candidate.

import { delimiter, isAbsolute, join, relative } from 'node:path';
import { withheldNames } from '../../base/environment.js';
import { entryAt, isInside, listFolder, readSlice, realPathIfAllowed, realPathOrNull } from '../../base/files.js';
import { listOf } from '../../base/text/plain.js';
import type { StepContext } from '../context.js';

/** These say where code is loaded from. Another variable may well name an ignored file, such as a certificate. */
const LOADS_CODE =
  /^(?:(?:\w*[A-Z\d]|\w*(?:NODE|GEM|LIBRARY|LOAD)_)?PATH|\w+LIBS?|VIRTUAL_ENV|CONDA_PREFIX|GEM_HOME|UV_PROJECT_ENVIRONMENT)$/;
const OF_THE_SHELL = ['PWD', 'OLDPWD', '_', 'INIT_CWD'];

/** The variables that lead into the user's checkout, as they have to be for a command in this one. */
export function pointedAt(checkout: string, context: StepContext): Record<string, string> {
  return Object.fromEntries(
    redirections(context, checkout).map(([name, entries]) => [
      name,
      entries.map(({ was, now = was }) => now).join(delimiter),
    ]),
  );
}

/** Throws if gates would load the user's code anyway. Otherwise it says which variables they will see changed. */
export function checkOwnCheckout(context: StepContext, checkout: string): string[] {
  const editable = editableInstall(context);
  if (editable) {
    throw new Error(
      `${editable} loads Python code from your own checkout, so the gates would test that and not the change. ` +
        'Deactivate that environment, and resume with --refresh-env. If the gates need one, have "setup" make it.',
    );
  }
  // `npx` and `npm run` put that folder on PATH, and setup makes it.
  const isNews = ({ now }: Entry): boolean => !!now && !entryAt(now) && !now.endsWith('/node_modules/.bin');
  const absent = redirections(context, checkout).flatMap(([name, entries]) =>
    entries.filter(isNews).map(({ now }) => `${name} (${relative(checkout, String(now))})`),
  );
  const fix = 'Setup and gates get the same paths in their own checkout, so "setup" has to make them there.';
  const unseen = outOfReach(context, checkout);
  const include = 'The sandbox does not have that. If the project needs it, list it in .worktreeinclude.';
  return [
    ...(absent.length ? [`Your environment points into your checkout: ${listOf(absent)}. ${fix}`] : []),
    ...(unseen.length ? [`${listOf(unseen)} names a file in your checkout that git does not track. ${include}`] : []),
  ];
}

function outOfReach({ env, repository: { root } }: StepContext, checkout: string): string[] {
  const isLeftBehind = (path: string): boolean =>
    isAbsolute(path) &&
    isInside(root, path) &&
    !!entryAt(path)?.isFile() &&
    !entryAt(join(checkout, relative(root, path)));
  const names = Object.keys(env).filter((name) => !OF_THE_SHELL.includes(name) && !name.startsWith('npm_'));
  return names.filter((name) => isLeftBehind(env[name] ?? ''));
}

/** One path of a variable's value, and its counterpart if it has to be replaced. */
interface Entry {
  was: string;
  now?: string;
}

function redirections({ env, repository: { root }, home, spec }: StepContext, checkout: string): [string, Entry[]][] {
  const leftAlone = [...OF_THE_SHELL, ...withheldNames(env, spec.settings.passEnv)];
  // A home folder may be a repository, and every tool is below it.
  if (isInside(root, realPathOrNull(env.HOME ?? '/') ?? '/')) return [];
  const entryOf = (name: string, was: string): Entry => {
    const real = isAbsolute(was) && (isInside(root, was) ? was : realPathIfAllowed(was));
    const now = real && isInside(root, real) && !isInside(home.root, real) && join(checkout, relative(root, real));
    return now && (LOADS_CODE.test(name) || entryAt(now)) ? { was, now } : { was };
  };
  return Object.entries(env)
    .filter(([name]) => !leftAlone.includes(name) && !name.startsWith('npm_'))
    .map(([name, value = '']): [string, Entry[]] => [name, value.split(delimiter).map((was) => entryOf(name, was))])
    .filter(([, entries]) => entries.some(({ now }) => now));
}

/** An active environment that lies elsewhere, as Poetry's does, may have the checkout installed in place. */
function editableInstall({ env, repository: { root } }: StepContext): string | undefined {
  const prefixes = [env.VIRTUAL_ENV, env.CONDA_PREFIX].flatMap((prefix) => (prefix && realPathIfAllowed(prefix)) || []);
  const namesRoot = (text: string): boolean => ['/', '\n', "'"].some((after) => `${text}\n`.includes(root + after));
  return prefixes
    .filter((prefix) => !isInside(root, prefix))
    .flatMap((prefix) => listFolder(join(prefix, 'lib')).map((name) => join(prefix, 'lib', name, 'site-packages')))
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .filter((file) => /\.pth$|\/__editable__[^/]*\.py$/.test(file))
    .find((file) => namesRoot(readSlice(file, 0, 65_536).toString()));
}
