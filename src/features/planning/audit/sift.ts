import { oneLine } from '../../../base/text/plain.js';
import type { Dropped, DropReason } from '../../../model/status/planning.js';
import { findNote, keepNote, readNote, snapshotOf } from '../ask.js';
import { verify } from '../evidence.js';
import { knownSecrets, withoutSecrets } from '../secrets.js';
import { type AdvisorRun, auditOf } from '../spec.js';
import { type Beat, describeBeat } from './beats.js';
import { fingerprintOf, recall } from './memory.js';
import type { Lead, ScoutReport } from './replies.js';
import { reportName } from './scout.js';

/** The scouts' leads after code has judged what code can. */
export interface Sifted {
  leads: Lead[];
  dropped: Dropped[];
  notAudited: string[];
}

/** Opens every cited place, and drops what is invented or already settled. Returns how many leads are left. */
export async function sift(run: AdvisorRun): Promise<number> {
  await snapshotOf(run);
  const secrets = await knownSecrets(run);
  const memories = recall(run);
  const sifted: Sifted = { leads: [], dropped: [], notAudited: [] };

  const judge = async (claimed: Lead): Promise<unknown> => {
    const drop = (reason: DropReason, detail: string) => sifted.dropped.push(dropped(claimed, reason, detail));
    if (!auditOf(run).categories.includes(claimed.category)) {
      return drop('below_the_cut', `This audit is not about ${claimed.category}.`);
    }
    const { verified, faults } = await verify(run, claimed.evidence, secrets);
    // One invented quote discredits the rest.
    if (faults.length || !verified.length) return drop('no_evidence', faults[0] ?? 'It cites nothing.');
    const lead = { ...claimed, evidence: verified };
    const known = memories.find(({ fingerprint }) => fingerprint === fingerprintOf(lead));
    if (known?.fate === 'rejected') return drop('rejected_before', known.detail);
    if (known?.fate === 'planned') return drop('already_planned', known.detail);
    return sifted.leads.push(lead);
  };

  for (const [index, beat] of readNote<Beat[]>(run, 'beats').entries()) {
    // One scout may have pointed out a secret that another quoted.
    const report = withoutSecrets(findNote<ScoutReport>(run, reportName(index)), secrets);
    if (report) keepNote(run, reportName(index), report);
    else sifted.notAudited.unshift(`${describeBeat(beat)}: its scout gave no usable report.`);
    sifted.notAudited.push(...(report?.notAudited ?? []));
    for (const lead of report?.findings ?? []) await judge(lead);
  }
  keepNote(run, 'recon', withoutSecrets(readNote(run, 'recon'), secrets));
  keepNote(run, 'leads', sifted);
  return sifted.leads.length;
}

export function dropped({ title }: Lead, reason: DropReason, detail: string): Dropped {
  return { title: oneLine(title, 100), reason, detail: oneLine(detail, 240) };
}
