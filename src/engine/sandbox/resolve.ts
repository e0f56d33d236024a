// From what a step asks for to all that its job is given.

import { join } from 'node:path';
import { linkTarget, makeFolder, realPathOrNull, writeJson } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { GRANTS } from '../../model/options.js';
import { CONFINEMENT } from '../../system/agents/index.js';
import { environmentBehind, type Launch, onlySetsVariables } from '../../system/agents/launch.js';
import { standInForLink } from '../../system/git/stand-ins.js';
import { openWorktree, type Worktree } from '../../system/git/worktree.js';
import { RELAY } from '../../system/network/routes.js';
import { withLock } from '../../system/process/lock.js';
import { findBubblewrap } from '../../system/sandbox/bubblewrap.js';
import { NOTHING, type Sandbox } from '../../system/sandbox/sandbox.js';
import { accessOf } from '../../system/store/settings.js';
import { privateCache, privateFolder } from '../caches.js';
import type { StepContext } from '../context.js';
import { siblingsOf } from '../siblings.js';
import { readsOfUser, sshVariables } from './as-user.js';
import { allowedPaths, readableFiles } from './files.js';
import { gitPaths, gitSettings, holdsNoCredential } from './git-access.js';
import { networkFor } from './network.js';
import { certificatesIn, packageSettings, type SettingsFile } from './package-settings.js';
import { furnishHome, homeVariables } from './private-home.js';
import { grantedRoot, type SandboxRequest } from './request.js';
import { userFolders } from './user-folders.js';
import { closedVariables, commonVariables } from './variables.js';

/** What a job notes of its sandbox, so that a failure can be laid to what it lacked. */
export interface SandboxNote {
  paths: string[];
  home: string | null;
}

export function sandboxNoteOf(job: string): string {
  return join(job, 'sandbox.json');
}

/** Comes before each job in a sandbox. */
export async function sandboxFor(
  context: StepContext,
  request: SandboxRequest,
  launch: Launch,
  job: string,
): Promise<Sandbox> {
  const { checkout, seenAt, owner, asUser, grants } = request;
  const env = await environmentBehind(launch);
  const worktree = await openWorktree(context.repository, checkout);
  if (owner && worktree) await standInForLinks(context, worktree);

  const own = real(makeFolder(privateFolder(context, owner ?? 'reader')));
  const cache = owner && real(privateCache(context, owner));
  // What the user's own setup leaves there may be a credential.
  const tmp = owner && makeFolder(join(own, asUser ? 'tmp-of-user' : 'tmp'));
  const granted = (grants ?? []).flatMap((grant) => grantedRoot(checkout, grant) ?? []).map(makeFolder);
  const writes = cache ? [checkout, cache, ...granted, ...(request.writes ?? []).map(real)] : [];
  const settings = packageSettings(env);
  const network = owner ? await networkFor(context, request, env, settings) : NOTHING.network;
  const shared: Sandbox = {
    ...NOTHING,
    checkout,
    seenAt,
    writes,
    guarded: ['.git', ...(grants ? GRANTS.filter((name) => !grants.includes(name)) : [])].map((name) =>
      join(checkout, name),
    ),
    tmp,
    network,
    ...commonVariables(context, request, env, { cache, network }),
  };

  const needed = [
    ...[checkout, RELAY, ...CONFINEMENT.folders(launch), ...(request.reads ?? [])],
    ...gitPaths(context.repository, worktree?.gitDir),
    // What it makes there, such as a virtual environment, is on PATH.
    ...(onlySetsVariables(launch.launcher) ? [] : [launch.cwd]),
  ];
  if (asUser) {
    const reads = readsOfUser(env, [...needed, context.repository.root, context.repository.commonDir]);
    return { ...shared, reads, variables: { ...sshVariables(env), ...shared.variables } };
  }
  const sandbox = await closed(context, shared, { env, own, needed, settings, gitDir: worktree?.gitDir });
  const paths = [...sandbox.reads, ...sandbox.writes, ...Object.keys(sandbox.replaced)];
  writeJson(sandboxNoteOf(job), { paths, home: sandbox.variables.HOME ?? null } satisfies SandboxNote);
  return sandbox;
}

interface Surroundings {
  env: Env;
  /** The folder of its home. */
  own: string;
  needed: string[];
  settings: SettingsFile[];
  gitDir: string | undefined;
}

async function closed(context: StepContext, shared: Sandbox, surroundings: Surroundings): Promise<Sandbox> {
  const { repository, spec } = context;
  const { env, own, needed, settings, gitDir } = surroundings;
  const [git, siblings, bubblewrap] = await Promise.all([
    gitSettings(repository, gitDir, env),
    siblingsOf(context, shared.checkout),
    findBubblewrap(context.env),
  ]);
  // Git fails without the repository's settings, and only a mount can put a copy in their place.
  const asTheyAre = ({ path, text, clean }: SettingsFile): SettingsFile =>
    !bubblewrap?.nests && holdsNoCredential(path) ? { path, text, clean: text } : { path, text, clean };
  const { allow } = accessOf(spec.settings, repository.root, context.env);
  const { targets, ...files } = await readableFiles(context, env, {
    given: [...needed, ...git.named, ...certificatesIn(settings), ...allowedPaths(allow.paths, env)],
    borrowed: siblings,
    settings: [...settings, ...git.files.map(asTheyAre)],
    writes: [...shared.writes, own],
  });
  // What differs from job to job stays out, so that all the jobs of a pass have one home.
  const ofTheUser = Object.entries(targets).filter(([path]) => !needed.includes(path));
  const home = furnishHome(own, userFolders(env), Object.fromEntries(ofTheUser));

  const { variables, withheld } = closedVariables(context, env, shared);
  const isWriter = shared.writes.length > 0;
  return {
    ...shared,
    ...files,
    reads: isWriter ? files.reads : [...files.reads, home],
    writes: isWriter ? [...shared.writes, home] : [],
    variables: { ...variables, ...homeVariables(home, variables.JAVA_TOOL_OPTIONS ?? env.JAVA_TOOL_OPTIONS) },
    withheld,
  };
}

async function standInForLinks({ record }: StepContext, worktree: Worktree): Promise<void> {
  // Jobs that start side by side would both do it.
  for (const name of CONFINEMENT.guardedFolders.filter((one) => linkTarget(join(worktree.root, one)))) {
    await withLock(record.path('stand-in.lock'), () => standInForLink(worktree, name));
  }
}

function real(path: string): string {
  return realPathOrNull(path) ?? path;
}
