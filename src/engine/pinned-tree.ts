// Read-only work on one exact tree: what refinements and consultations are made of.
import type { Fingerprinted } from '../model/status/common.js';
import type { AgentResult, Turn } from '../model/turn.js';
import { captureAny } from '../system/git/candidate.js';
import { listStatuses, RunRecord } from '../system/store/records.js';
import { askReadOnlyAgent } from './agent.js';
import type { Spec, StepContext } from './context.js';
import { type Project, withAdmissionLock } from './project.js';
import type { AgentQuestion } from './turn.js';

const MAX_REPLY_BYTES = 1024 * 1024;

export interface PinnedSpec extends Spec {
  /** What the agent's checkout holds. Its HEAD is `base`. */
  tree: string;
}

export function askAboutTree<T>(
  context: StepContext<PinnedSpec>,
  turn: Turn,
  question: AgentQuestion<T>,
): Promise<AgentResult<T>> {
  return askReadOnlyAgent(context, turn, {
    ...question,
    checkout: { tree: context.spec.tree },
    maxReplyBytes: MAX_REPLY_BYTES,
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
  return withAdmissionLock(project, () => {
    const open = listStatuses(project.home).filter((other) => other.kind === kind && other.phase !== 'finished');
    const same = (open as Fingerprinted[]).find((other) => other.fingerprint === fingerprint);
    if (!same) recordAdmission(project, admission);
    return same ?? admission.status;
  });
}
