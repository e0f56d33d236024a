import { shellWord } from '../base/text/plain.js';
import { COMMANDS } from './commands.js';
import type { Status } from './status/common.js';
import { isRun, type RunStatus } from './status/run.js';
import type { Move } from './status/words.js';

export const MAX_FINDINGS_TEXT = 16_384;

/** What may come with a move. Signals can carry anything, so `whyRefused` checks the shape too. */
export interface MoveArguments {
  /** approve: commit only if this is the approved tree. */
  tree?: string;
  /** approve: the commit message. reject: why. */
  message?: string;
  /** revise: what to change. answer: the answer. */
  text?: string;
  /** recover: the new token budget. */
  budget?: number;
  /** Names the grants and the environment that the owner's command left on disk for this move. */
  staged?: string;
  /** Names the mark on disk that says that the owner's command has made this move. */
  mark?: string;
}

const MEANT_FOR: Record<Move, string> = {
  resume: 'repeats a failed preflight, once',
  recover: 'continues inconclusive model work',
  repair: 'is for a run blocked only by its gates or scope, once',
  approve: 'commits a held run',
  reject: 'ends a held run',
  revise: 'sends a held run back to the executor',
  answer: 'answers a question that a run has asked',
};

/** The one rule for moves, behind Updates, Signals and the client alike. Null means that the move is allowed. */
export function whyRefused(status: Status, move: Move, given: MoveArguments = {}): string | null {
  if (!status.moves.includes(move)) {
    const rule = (move === 'revise' && isRun(status) && whyNoRevision(status)) || `${move} ${MEANT_FOR[move]}`;
    const state = [status.outcome, status.reason].filter(Boolean).join(', ');
    const next = status.next ? ` To continue, run: ${status.next}` : '';
    return `Cannot ${move} ${status.id}: it is ${status.phase}${state && ` (${state})`}. ${rule}.${next}`;
  }
  const { tree, message, text, budget, staged, mark } = given;
  for (const [name, value] of Object.entries({ tree, message, text, staged, mark })) {
    if (value !== undefined && (typeof value !== 'string' || !value.trim() || value.length > MAX_FINDINGS_TEXT)) {
      return `The ${name} of ${move} must be text of 1 to ${MAX_FINDINGS_TEXT} characters.`;
    }
  }
  if (budget !== undefined && !(Number.isSafeInteger(budget) && budget > 0)) {
    return 'The budget must be a whole number of tokens above 0.';
  }
  if ((move === 'revise' || move === 'answer') && text === undefined) return `${move} needs a text.`;
  if (tree !== undefined && isRun(status) && tree !== status.candidate?.tree) {
    return `Tree ${tree} is not the approved tree of ${status.id}, which is ${status.candidate?.tree}.`;
  }
  return null;
}

function whyNoRevision({ checkpoint, command, rounds }: RunStatus): string | null {
  if (checkpoint) return 'A checkpoint is changed with "improve amend"';
  if (!COMMANDS[command].hasExecutor) return `A ${command} has no executor`;
  return rounds.length > 1 ? 'Both rounds are used, and there is never a third' : null;
}

export function commandFor(move: string, id: string): string {
  return `improve ${move} ${shellWord(id)}${move === 'answer' ? ' TEXT' : ''}`;
}
