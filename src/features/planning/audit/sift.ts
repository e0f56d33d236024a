import { withoutSecrets } from '../../../base/safe-text.js';
import { oneLine } from '../../../base/text/plain.js';
import type { Dropped, DropReason } from '../../../model/status/planning.js';
import { findNote, keepNote, readNote, snapshotOf } from '../ask.js';
import { verifyCitations } from '../evidence.js';
import { knownSecrets } from '../secrets.js';
import { auditOf, type PlanningContext } from '../spec.js';
import { fingerprintOf, recall } from './memory.js';
import type { Lead, ScoutReport } from './replies.js';
import { reportName } from './scout.js';
import { describeTask, type ScoutTask } from './share-out.js';

/** The scouts' leads after code has judged what code can. */
export interface Sifted {
  leads: Lead[];
  dropped: Dropped[];
  notAudited: string[];
}

/** Opens every cited place, and drops what is invented or already settled. Returns how many leads are left. */
export async function sift(context: PlanningContext): Promise<number> {
  await snapshotOf(context);
  const secrets = await knownSecrets(context);
  const memories = recall(context);
  const sifted: Sifted = { leads: [], dropped: [], notAudited: [] };

  const judge = async (claimed: Lead): Promise<unknown> => {
    const drop = (reason: DropReason, detail: string) => sifted.dropped.push(dropped(claimed, reason, detail));
    if (!auditOf(context).categories.includes(claimed.category)) {
      return drop('below_the_cut', `This audit is not about ${claimed.category}.`);
    }
    const { verified, faults } = await verifyCitations(context, claimed.evidence, secrets);
    // A citation that is not found goes alone. The vetter judges what stands on the others.
    if (!verified.length) return drop('no_evidence', faults[0] ?? 'It cites nothing.');
    const lead = { ...claimed, evidence: verified };
    const known = memories.find(({ fingerprint }) => fingerprint === fingerprintOf(lead));
    if (known?.fate === 'rejected') return drop('rejected_before', known.detail);
    if (known?.fate === 'planned') return drop('already_planned', known.detail);
    return sifted.leads.push(lead);
  };

  for (const [index, task] of readNote<ScoutTask[]>(context, 'beats').entries()) {
    // One scout may have pointed out a secret that another quoted.
    const report = withoutSecrets(findNote<ScoutReport>(context, reportName(index)), secrets);
    if (report) keepNote(context, reportName(index), report);
    else sifted.notAudited.unshift(`${describeTask(task)}: its scout gave no usable report.`);
    sifted.notAudited.push(...(report?.notAudited ?? []));
    for (const lead of report?.findings ?? []) await judge(lead);
  }
  keepNote(context, 'recon', withoutSecrets(readNote(context, 'recon'), secrets));
  keepNote(context, 'leads', sifted);
  return sifted.leads.length;
}

export function dropped({ title }: Lead, reason: DropReason, detail: string): Dropped {
  return { title: oneLine(title, 100), reason, detail: oneLine(detail, 240) };
}
