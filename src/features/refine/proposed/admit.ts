import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { Refusal } from '../../../base/errors.js';
import { redactFor } from '../../../base/safe-text.js';
import { shellWord } from '../../../base/text/plain.js';
import { type Admission, pinCheckout } from '../../../engine/pinned-tree.js';
import type { Project } from '../../../engine/project.js';
import type { ConvergeStatus } from '../../../model/status/refine.js';
import { isFile } from '../execplan/work-item.js';
import type { ConvergeOptions } from '../options.js';
import { readSource, type SourceSpec, startingStatus } from '../plan-file.js';
import { isReady } from './closure.js';
import { type Ledger, openLedger } from './ledger.js';

export interface ConvergeSpec extends SourceSpec {
  /** Before the first pass. */
  ledger: Ledger;
  policy: ConvergePolicy;
}

export interface ConvergePolicy {
  /** The plan proves its convergence, and nobody asked for more. */
  ready: boolean;
  unattended: boolean;
  /** Which questions are worth the owner's time. Any other takes its default. */
  asks: 'none' | 'blocking' | 'any';
  timeLimitMs: number;
  answerWithinMs: number;
}

export async function admitConverge(
  project: Project,
  id: string,
  where: { cwd: string; plan?: string },
  options: ConvergeOptions,
): Promise<Admission<ConvergeStatus>> {
  const file = where.plan && resolve(where.cwd, where.plan);
  if (!file || !isFile(file)) {
    const cause = file ? `There is no file ${where.plan}.` : '--converge needs a file.';
    throw new Refusal('no_such_plan', `${cause} Write a plan in one, or only its objective, and name it.`);
  }
  const read = readSource(realpathSync(file));
  if (read.plan.format === 'execplan') {
    const cause = `${file} is an ExecPlan, and --converge would recast its living sections.`;
    throw new Refusal('bad_plan', `${cause} Run: improve refine ${shellWord(file)}`);
  }

  const { strictness, unattended, again } = options;
  const { text } = read.source;
  const request = options.request ? redactFor(project.repository, options.request) : null;
  const ledger = openLedger(text, { strictness, request, iteration: options.iteration, title: read.plan.title });
  // Going on with a plan reaffirms its choices, so only a blocking question may come up.
  const isReaffirmed = ledger.iteration > 0 && !request;
  const policy: ConvergePolicy = {
    ready: !again && !request && isReady(text),
    unattended,
    asks: unattended || strictness === 'fast' ? 'none' : strictness === 'strict' || isReaffirmed ? 'blocking' : 'any',
    timeLimitMs: Math.ceil(options.timeLimit * 60_000),
    answerWithinMs: Math.ceil(options.answerWithin * 60_000),
  };
  const spec: ConvergeSpec = { ...(await pinCheckout(project)), source: read.source, ledger, policy };
  const progress = {
    strictness,
    iteration: ledger.iteration,
    unmet: [],
    question: null,
    workedMs: 0,
    failures: 0,
    stopReason: null,
  };
  return { spec, status: { ...startingStatus(project, { kind: 'converge', id }, read, options), ...progress } };
}
