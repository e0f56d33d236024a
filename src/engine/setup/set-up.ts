// Makes a checkout ready. The user's own setup gets their files and network only on their own commit, in a checkout
// that holds nothing else. So that comes first, and fills the cache and the installs that the wanted tree then uses.

import { join } from 'node:path';
import { entryAt, readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeName, sha256 } from '../../base/ids.js';
import { saveNotes, type Worktree } from '../../system/git/worktree.js';
import { withLock } from '../../system/process/lock.js';
import { findBubblewrap } from '../../system/sandbox/bubblewrap.js';
import { type CacheOwner, SharedCache } from '../caches.js';
import { renew, sideCheckout } from '../checkouts.js';
import type { StepContext } from '../context.js';
import { Install } from './installs.js';
import { runStep } from './run-step.js';
import { undoSideEffects } from './side-effects.js';
import { requireInputs, type Source, type Step, sourceFor, stepsOf } from './steps.js';

export interface SetupRequest {
  key: string;
  commands: string[];
  checkout: Worktree;
  owner: CacheOwner;
  /** What the checkout holds before, and again after. */
  tree: string;
  /** Whether it holds no work and no file of a person's, so that it can be emptied for the first run. */
  isDisposable: boolean;
  /** Go on with the cache as it is, and not from the shared one. */
  keepsCache?: boolean;
  /** Start from an empty cache, and from no earlier run's install. */
  isCold?: boolean;
}

/** Runs the declared setup. A `failure` names the command that failed, with its output. */
export async function setUp(
  context: StepContext,
  request: SetupRequest,
): Promise<{ failure: string | null; warnings: string[] }> {
  if (!request.commands.length) return { failure: null, warnings: [] };
  const steps = stepsOf(context.spec, request.commands);
  const source = await sourceFor(context, steps, request.tree);
  const setup = new Setup(context, request, steps, source);
  // On the user's own commit, what an earlier setup has left may be the cause. On another, the change is likelier.
  const mayRepeat = source.isSame && !request.keepsCache && setup.cache.isWarm();
  let failure = await setup.run();
  if (failure && mayRepeat) {
    failure = await new Setup(context, { ...request, key: `${request.key}-cold`, isCold: true }, steps, source).run();
  }
  return { failure, warnings: await undoSideEffects(request.checkout, request.tree, 'Setup') };
}

class Setup {
  /** Those of the first run: the user's own or, if they have none, a plan's, which then share a cache of their own. */
  private readonly leading: Step[];
  readonly cache: SharedCache;
  /** Names the first run in that cache. */
  private readonly name: string;
  /** Whether the first run is also the wanted one. */
  private readonly firstRunStands: boolean;

  constructor(
    private readonly context: StepContext,
    private readonly request: SetupRequest,
    private readonly steps: Step[],
    private readonly source: Source,
  ) {
    const users = steps.filter(({ isUsers }) => isUsers);
    this.leading = users.length ? users : steps;
    const commands = [context.spec.launcher, this.leading.map(({ run }) => run)];
    this.cache = new SharedCache(context, users.length ? undefined : sha256(JSON.stringify(commands)), request.isCold);
    this.name = sha256(JSON.stringify([source.tree, commands]));
    // Gates must see on the base what they will see on a candidate, or the trial would show nothing of the sandbox.
    const isAsOnACandidate = users.every(({ inputs }) => inputs);
    const mayStay = isAsOnACandidate || request.owner === 'executor' || source.isByOwnersWord;
    this.firstRunStands = request.isDisposable && source.isSame && mayStay;
  }

  async run(): Promise<string | null> {
    const { context, request, source } = this;
    if (source.isSame) await requireInputs(context, this.steps, source.tree);
    const first = await this.once('first-run', () => this.firstRunIfNeeded());
    // Another tree may be the very change that mends it.
    if (first?.failure && source.isSame) return first.failure;
    if (first && this.firstRunStands) return this.runRest(this.steps.slice(this.leading.length));

    await this.once('wanted-tree', async () => {
      if (first && request.isDisposable) await renew(context, request.checkout, request.tree);
      if (!first && !request.keepsCache && !this.hasStarted()) await this.cache.copyTo(request.owner);
    });
    const failure = await this.runRest(this.steps);
    return failure && first?.failure ? `Setup fails on your own commit too. ${first.failure}` : failure;
  }

  private async firstRunIfNeeded(): Promise<{ failure: string | null } | null> {
    const { home, repository, signal } = this.context;
    const runIfNeeded = async () => ((await this.needsFirstRun()) ? { failure: await this.firstRun() } : null);
    if (this.cache.holds(this.name)) return runIfNeeded();
    // One at a time, so that a batch's plans do not all download the same.
    const first = await withLock(
      home.lock('first-setup', repository.root),
      async () => !this.cache.holds(this.name) && runIfNeeded(),
      signal,
    );
    return first === false ? runIfNeeded() : first;
  }

  private needsFirstRun(): Promise<boolean> {
    const { request, source } = this;
    return this.once('needs-first-run', async () => {
      const isUsers = this.leading.some((step) => step.isUsers);
      if (this.hasStarted() || !(isUsers || source.isSame)) return false;
      const lacksAnInstall =
        (await this.canMakeInstalls()) &&
        this.steps.some((step) => this.installOf(step)?.isKept() === false && !this.isThere(step));
      const isAllKept = this.leading.every((step) => this.installOf(step)?.isKept());
      const isWantedAsUser =
        isUsers && this.firstRunStands && !isAllKept && (request.owner === 'executor' || source.isByOwnersWord);
      return !this.cache.holds(this.name) || lacksAnInstall || isWantedAsUser;
    });
  }

  private async firstRun(): Promise<string | null> {
    const { context, request, source, firstRunStands } = this;
    const { owner } = request;
    // A worktree that holds work is stood in for by a fresh checkout, which the commands see at its path.
    const checkout = request.isDisposable ? request.checkout : await sideCheckout(context, 'install');
    const makesInstalls = await this.canMakeInstalls();
    const seenAt = makesInstalls && !request.isDisposable ? request.checkout.root : undefined;
    // An executor's worktree is set up once, so nothing of it is kept, and a file that a person has put there stays.
    const isForGood = owner === 'executor' && firstRunStands;
    await this.once('source-tree', async () => {
      if (!isForGood) await renew(context, checkout, source.tree);
      await this.cache.copyTo(owner);
    });
    const key = firstRunStands ? request.key : `${request.key}-own`;
    for (const step of this.leading) {
      const run = () => runStep(context, key, step, { checkout: checkout.root, seenAt, owner, asUser: step.isUsers });
      const install = makesInstalls && !isForGood ? this.installOf(step) : undefined;
      const failure = await (install?.make(checkout, run) ?? run());
      if (failure) return failure;
    }
    // Now, since after this other commands write to that cache.
    if (!this.cache.holds(this.name)) await this.cache.replaceWith(owner, this.name);
    if (isForGood) this.noteAsThere(this.leading.filter((step) => step.isUsers));
    return null;
  }

  private async runRest(steps: Step[]): Promise<string | null> {
    const { key, checkout, owner } = this.request;
    for (const step of steps.filter((one) => !this.isThere(one))) {
      const install = this.installOf(step);
      if (install?.isKept()) {
        await this.once(`put-back-${step.number}`, () => install.putBack());
        if (owner === 'executor') this.noteAsThere([step]);
      } else {
        const failure = await runStep(this.context, key, step, { checkout: checkout.root, owner });
        if (failure) return failure;
      }
    }
    return null;
  }

  /** An install has to be made at the path where it will be used. */
  private async canMakeInstalls(): Promise<boolean> {
    return this.request.isDisposable || !!(await findBubblewrap(this.context.env));
  }

  private installOf(step: Step): Install | undefined {
    const name = this.source.installs.get(step);
    return name ? new Install(this.context, this.request, name, this.source.tree) : undefined;
  }

  /** Whether an executor's worktree has its result already, as for an amendment or a second preflight. */
  private isThere(step: Step): boolean {
    return this.namesOf(step).some((name) => this.request.checkout.notes.ownSetup?.includes(name));
  }

  private noteAsThere(steps: Step[]): void {
    const { checkout } = this.request;
    const names = steps.flatMap((step) => this.namesOf(step));
    saveNotes(checkout, { ownSetup: [...new Set([...(checkout.notes.ownSetup ?? []), ...names])] });
  }

  /** Running a step again would make the same on the same inputs, and on the same tree. */
  private namesOf(step: Step): string[] {
    const byTree = sha256(JSON.stringify([this.request.tree, step.run, this.context.env.PATH]));
    return [byTree, this.source.installs.get(step) ?? []].flat();
  }

  /** Without a note of it: by an earlier release, or in a checkout that was lost. */
  private hasStarted(): boolean {
    return ['1', 'own-1'].some((first) => entryAt(this.context.record.job(`${this.request.key}-${first}`)));
  }

  /** A retry after a crash must not empty a checkout or a cache that a job is still writing. */
  private async once<T>(stage: string, work: () => Promise<T>): Promise<T> {
    const { key, checkout } = this.request;
    const file = join(checkout.gitDir, `improve-${safeName(`${this.context.record.name}-${key}-${stage}`)}.json`);
    const done = readJsonIfWhole<{ value: T }>(file) ?? { value: await work() };
    if (!entryAt(file)) writeJson(file, done);
    return done.value;
  }
}
