// One read-only agent on one exact tree: what refinements and consultations are made of.
import type { z } from 'zod';
import type { Fingerprinted } from '../model/status/refine.js';
import { removeSkills } from '../system/agents/codex/skills.js';
import { captureAny } from '../system/git/candidate.js';
import { withLock } from '../system/process/lock.js';
import { listStatuses, RunRecord } from '../system/store/records.js';
import { type AgentResult, runAgent, type Turn } from './agent.js';
import { type Spec, type StepContext, sideCheckout } from './context.js';
import type { Project } from './project.js';
import { readOnlySandbox } from './sandbox.js';

const MAX_REPLY_BYTES = 1024 * 1024;

export interface PinnedSpec extends Spec {
  /** What the agent's checkout holds. Its HEAD is `base`. */
  tree: string;
}

export interface Reader<T> {
  role: string;
  schema: z.ZodType<T>;
  prompt: (checkout: string) => Promise<string>;
}

export async function askReader<T>(
  context: StepContext<PinnedSpec>,
  turn: Turn,
  reader: Reader<T>,
): Promise<AgentResult<T>> {
  const { root } = await sideCheckout(context, 'clean', { tree: context.spec.tree });
  await removeSkills(root);
  return runAgent(context, turn, {
    ...reader,
    model: context.spec.settings.critic,
    sandbox: readOnlySandbox(context, root),
    maxReplyBytes: MAX_REPLY_BYTES,
    prompt: () => reader.prompt(root),
  });
}

/** Pins the checkout as it is now, uncommitted work included: a plan under way describes that, not the last commit. */
export async function pinCheckout({ repository, spec }: Project): Promise<PinnedSpec> {
  const { tree } = await captureAny(repository);
  return { ...spec, tree };
}

/** A run that is ready to be recorded. */
export interface Admission<S extends Fingerprinted = Fingerprinted> {
  status: S;
  spec: PinnedSpec;
}

export function recordAdmission({ home, repository }: Project, { status, spec }: Admission): void {
  new RunRecord(home, status.id).create(status, spec, repository.env);
}

/** Records the run, unless the same work is under way: typing a command again must not pay for it twice. */
export function admitOnce(project: Project, admission: Admission): Promise<Fingerprinted> {
  const { kind, fingerprint } = admission.status;
  return withLock(project.home.lock('admission', project.repository.root), () => {
    const open = listStatuses(project.home).filter((other) => other.kind === kind && other.phase !== 'finished');
    const same = (open as Fingerprinted[]).find((other) => other.fingerprint === fingerprint);
    if (!same) recordAdmission(project, admission);
    return same ?? admission.status;
  });
}
