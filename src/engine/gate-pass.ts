// One pass of gates: a checkout that holds a tree and what setup makes of it, and nothing that an earlier pass built.

import { join } from 'node:path';
import { listFolder, readJsonIfWhole, writeJson } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { safeText } from '../base/safe-text.js';
import type { GateResult } from '../model/status/run.js';
import { commandLineOf } from '../plan/gates/gate.js';
import { judgeGate } from '../plan/gates/judge.js';
import type { Gate } from '../plan/types.js';
import { removeWorktree, resetTo, updateSubmodules, type Worktree } from '../system/git/worktree.js';
import { withSharedUse, withSoleUse } from '../system/process/lock.js';
import { SharedCache } from './caches.js';
import { renew, type SideCheckout, sideCheckout } from './checkouts.js';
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
}

export class GatePass {
  private readonly sandbox: SandboxRequest;
  private services: Services | null = null;

  private constructor(
    private readonly context: StepContext,
    private readonly request: PassRequest,
    readonly checkout: Worktree,
    readonly progress: Progress,
  ) {
    this.sandbox = { checkout: checkout.root, owner: 'gates' };
  }

  static async open(context: StepContext, request: PassRequest): Promise<GatePass> {
    const { key, side = 'clean' } = request;
    const found = await sideCheckout(context, side, { include: true });
    const resumed = readJsonIfWhole<Progress>(progressFile(found, key));
    if (resumed) return new GatePass(context, request, found, resumed);

    const earlier = listFolder(context.record.path('jobs')).filter(
      (job) => job.startsWith(`${key}-`) && !job.includes('-sandbox'),
    ).length;
    const checkout = await asNew(context, side, found, request.tree);
    // Setup does this itself.
    if (!request.setup.length && !request.keepsCache) await new SharedCache(context).copyTo('gates');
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
        owner: 'gates',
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
    await (this.services?.stop() ?? stopServices(this.context));
  }

  /** With `alone`, it waits until no other run of the repository is running a gate, and keeps them waiting. */
  async run(
    gate: Gate,
    key: string,
    { label = 'gate', alone = false } = {},
  ): Promise<{ result: GateResult; ran: CommandResult }> {
    const { context } = this;
    const { sandbox } = this.services ?? { sandbox: this.sandbox };
    const line = commandLineOf(gate);
    const job = () =>
      runCommand(context, { key, label: `${label}: ${line}`, sandbox, argv: shell(line), isHeavy: true });
    const lock = context.home.lock('gates', context.repository.commonDir);
    const ran = await (alone ? withSoleUse : withSharedUse)(lock, job, context.signal);
    const { passed, detail } =
      ran.exitCode === null ? { passed: false, detail: ran.ending } : judgeGate(gate, unredacted(context, ran));
    const output = [outputOf(context, ran, MAX_OUTPUT), passed ? '' : describeBlocked(context, ran.blocked)]
      .filter(Boolean)
      .join('\n');
    return {
      ran,
      result: { command: safeText(context, line), passed, detail: safeText(context, detail, 300), output },
    };
  }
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
