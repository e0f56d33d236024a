// One pass of gates: a checkout that holds a tree and what setup makes of it, and nothing that an earlier pass built.

import { join } from 'node:path';
import { listFolder, readJsonIfWhole, writeJson } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { safeText } from '../base/safe-text.js';
import { withoutPassingTests } from '../base/text/passing-tests.js';
import type { GateResult } from '../model/status/run.js';
import { isDriftCheck } from '../plan/gates/drift-check.js';
import { commandLineOf } from '../plan/gates/gate.js';
import { judgeGate, wholeTextPattern } from '../plan/gates/judge.js';
import { reachOf } from '../plan/gates/scripts.js';
import type { Gate } from '../plan/types.js';
import { CommitFiles } from '../system/git/commit-files.js';
import { throwawayCommit } from '../system/git/merge.js';
import { findCommit, treeOf } from '../system/git/repository.js';
import { removeWorktree, resetTo, setHead, updateSubmodules, type Worktree } from '../system/git/worktree.js';
import { withSharedUse, withSoleUse } from '../system/process/lock.js';
import type { CacheOwner } from './caches.js';
import { SharedCache } from './caches.js';
import { renew, SIDE_BY_SIDE, type SideCheckout, sideCheckout } from './checkouts.js';
import type { Command } from './command.js';
import { type CommandResult, outputOf, runCommand, shell, unredacted } from './command.js';
import type { StepContext } from './context.js';
import { describeBlocked } from './sandbox/blocked.js';
import type { SandboxRequest } from './sandbox/request.js';
import { type Services, startServices, stopServices } from './services.js';
import { setUp } from './setup/set-up.js';
import { linkSiblings } from './siblings.js';

const MAX_OUTPUT = 8000;

export interface PassRequest {
  /** Names this pass. Repeating it after a crash goes on where it was. */
  key: string;
  /** A tree, or the base commit. */
  tree: string;
  setup: string[];
  /** By default the clean checkout. */
  side?: SideCheckout;
  /** Only for a pass that repeats the last one on the same tree, as someone would by hand. */
  keepsCache?: boolean;
}

/** How far a pass has come. It is kept with the checkout, so a pass whose checkout was lost begins again. */
interface Progress {
  /** Begins its jobs' keys. */
  jobs: string;
  isSetUp?: boolean;
  rewritten?: string[];
  /** Where HEAD belongs, once a drift check has moved it. */
  head?: string;
}

export class GatePass {
  private readonly sandbox: SandboxRequest & { owner: CacheOwner };
  private readonly files: CommitFiles;
  private services: Services | null = null;

  private constructor(
    private readonly context: StepContext,
    private readonly request: PassRequest,
    readonly checkout: Worktree,
    readonly progress: Progress,
  ) {
    this.sandbox = { checkout: checkout.root, owner: ownerOf(request) };
    this.files = new CommitFiles(context.repository, request.tree);
  }

  static async open(context: StepContext, request: PassRequest): Promise<GatePass> {
    const { key, side = 'clean' } = request;
    const found = await sideCheckout(context, side, { include: true });
    const resumed = readJsonIfWhole<Progress>(progressFile(found, key));
    if (resumed) return new GatePass(context, request, found, resumed);

    const isOfThisPass = (job: string): boolean =>
      job.startsWith(`${key}-`) && !job.includes('-sandbox') && !job.startsWith(`${key}-old-tests`);
    const earlier = listFolder(context.record.path('jobs')).filter(isOfThisPass).length;
    const checkout = await asNew(context, side, found, request.tree);
    // Setup does this itself.
    if (!request.setup.length && !request.keepsCache) await new SharedCache(context).copyTo(ownerOf(request));
    const pass = new GatePass(context, request, checkout, { jobs: earlier ? `${key}-anew-${earlier}` : key });
    pass.note({});
    return pass;
  }

  note(progress: Partial<Progress>): void {
    writeJson(progressFile(this.checkout, this.request.key), Object.assign(this.progress, progress));
  }

  /** Runs setup and starts the services. Returns why that failed, or null. */
  async prepare(): Promise<string | null> {
    const { context, checkout, sandbox, progress } = this;
    const { tree, setup: commands, keepsCache } = this.request;
    await linkSiblings(context, checkout.root);
    if (!progress.isSetUp && commands.length) {
      const key = `${progress.jobs}-setup`;
      const { failure } = await setUp(context, {
        key,
        commands,
        checkout,
        owner: sandbox.owner,
        tree,
        isDisposable: true,
        keepsCache,
      });
      if (failure) return failure;
      this.note({ isSetUp: true });
    }
    this.services = await startServices(context, progress.jobs, sandbox);
    return this.services.failure;
  }

  async close(): Promise<void> {
    await (this.services?.stop() ?? stopServices(this.context, this.sandbox.owner));
  }

  async run(
    gate: Gate,
    key: string,
    { label = 'gate', alone = false } = {},
  ): Promise<{ result: GateResult; ran: CommandResult }> {
    const { context } = this;
    const { expect } = gate;
    const line = commandLineOf(gate);
    const keepMatch = expect.kind === 'prints' ? wholeTextPattern(expect.text) : undefined;
    const job = () => this.runLine(line, { key, label: `${label}: ${line}`, keepMatch }, { alone });
    const { calls } = await reachOf([gate], (path) => this.files.read(path));
    const ran = await (isDriftCheck(gate, calls) ? this.asCommitted(job) : job());

    const { passed, detail } =
      ran.exitCode === null ? { passed: false, detail: ran.ending } : judgeGate(gate, unredacted(context, ran));
    const shown = expect.kind === 'succeeds' ? withoutPassingTests : undefined;
    const output = [outputOf(context, ran, MAX_OUTPUT, shown), passed ? '' : describeBlocked(context, ran.blocked)]
      .filter(Boolean)
      .join('\n');
    return {
      ran,
      result: { command: safeText(context, line), passed, detail: safeText(context, detail, 300), output },
    };
  }

  /** With `alone`, it waits until no other gate of the repository is running, and keeps them waiting. */
  runLine(
    line: string,
    job: Pick<Command, 'key' | 'label' | 'keepMatch'>,
    { alone = false } = {},
  ): Promise<CommandResult> {
    const { context } = this;
    const { sandbox } = this.services ?? { sandbox: this.sandbox };
    const run = () => runCommand(context, { ...job, sandbox, argv: shell(line), isHeavy: true });
    const lock = context.home.lock('gates', context.repository.commonDir);
    return (alone ? withSoleUse : withSharedUse)(lock, run, context.signal);
  }

  /** With HEAD at a commit of the tree, as CI has it. */
  private async asCommitted<T>(work: () => Promise<T>): Promise<T> {
    const { checkout, progress } = this;
    const head = progress.head ?? (await findCommit(checkout, 'HEAD')) ?? this.context.spec.base;
    this.note({ head });
    const tree = await treeOf(checkout, this.request.tree);
    await setHead(checkout, { commit: await throwawayCommit(checkout, tree, head) });
    const result = await work();
    await setHead(checkout, { commit: head });
    return result;
  }
}

function ownerOf({ side }: PassRequest): CacheOwner {
  return SIDE_BY_SIDE.find((one) => one === side) ?? 'gates';
}

/** The checkout at that tree, as if it had just been made. */
async function asNew(context: StepContext, side: SideCheckout, checkout: Worktree, tree: string): Promise<Worktree> {
  const isUsed = listFolder(checkout.gitDir).some((name) => /^improve-(?!notes\.).*\.json$/.test(name));
  if (isUsed && checkout.notes.submodules.length) {
    await removeWorktree(context.home, context.repository, checkout.root);
    return sideCheckout(context, side, { tree, include: true });
  }
  if (isUsed) await renew(context, checkout, tree);
  else if (tree !== context.spec.base) await resetTo(checkout, tree);
  if (isUsed || tree !== context.spec.base) await updateSubmodules(context.repository, checkout);
  return checkout;
}

function progressFile({ gitDir }: Worktree, key: string): string {
  return join(gitDir, `improve-${safeName(key)}.json`);
}
