// What a landing has asked its owner, and what they have said yes to. An approval answers only the questions that
// were shown in its own wait.

import { readJsonIfWhole, writeJson } from '../../base/files.js';
import type { LandingStatus } from '../../model/status/landing.js';
import { answeredWaits, hasOwnersApproval } from '../../system/store/approvals.js';
import { RunRecord } from '../../system/store/records.js';

interface Notes {
  granted: string[];
  asked: string[];
  /** How many waits had been answered when it asked. A repeated step must not take an earlier answer for a new one. */
  answers: number;
}

export class Consent {
  private readonly granted: Set<string>;
  private readonly asked = new Set<string>();

  /** Takes the answer to the last questions, if the owner gave one. */
  constructor(private readonly record: RunRecord) {
    const { granted, asked, answers } = readJsonIfWhole<Notes>(this.file) ?? notesOfEarlierRelease(record);
    const isApproved = this.answers > answers && hasOwnersApproval(record);
    this.granted = new Set(isApproved ? [...granted, ...asked] : granted);
    this.save();
  }

  /** Whether the owner has said yes to this. If not, the next wait asks. */
  has(question: string): boolean {
    if (!this.granted.has(question)) this.asked.add(question);
    return this.granted.has(question);
  }

  /** Comes last before the wait. */
  save(): void {
    const notes: Notes = { granted: [...this.granted], asked: [...this.asked], answers: this.answers };
    writeJson(this.file, notes);
  }

  private get file(): string {
    return this.record.path('consent.json');
  }

  private get answers(): number {
    return answeredWaits(this.record).length;
  }
}

export function weaknessQuestion({ workName }: RunRecord): string {
  return `weakness ${workName}`;
}

export function tokenQuestion({ workName }: RunRecord, digest: string): string {
  return `token ${workName} ${digest}`;
}

/** Those asked only about weaknesses, and kept no notes. */
function notesOfEarlierRelease(record: RunRecord): Notes {
  const waiting = record.status<LandingStatus>()?.plans.filter(({ state, detail }) => state === 'sensitive' && !detail);
  const asked = (waiting ?? []).map(({ run }) => weaknessQuestion(new RunRecord(record.home, run)));
  return { granted: [], asked, answers: 0 };
}
