import { plain } from '../base/text/plain.js';
import type { View } from '../client/status.js';
import { readChoice, topFindings } from '../features/planning/choice.js';
import { isAsking, isPlanning } from '../model/status/planning.js';
import { isConverge, isAsking as isConvergeAsking } from '../model/status/refine.js';
import type { Move } from '../model/status/words.js';
import { auditLines } from './render/planning.js';
import { answerLines } from './render/refine.js';
import type { Style } from './render/style.js';

/** A wait that asks a person something, as a terminal puts it. */
export interface Question {
  lines: (style: Style) => string[];
  prompt: string;
  read: (typed: string) => Reply | { fault: string };
}

export interface Reply {
  move: Move;
  text?: string;
}

export function questionOf(view: View): Question | null {
  if (isConverge(view) && isConvergeAsking(view)) {
    return {
      lines: (style) => [style.bold(String(view.detail)), ...answerLines(view, style)],
      prompt: 'Your answer: ',
      // A stray Enter from minutes ago must not settle it.
      read: (text) => (text ? { move: 'answer', text } : { fault: 'Type an answer, or leave it to the default.' }),
    };
  }
  const { reason, detail } = view;
  if (!isAsking(view)) return null;
  const audit = isPlanning(view) && view.audit;
  if (reason !== 'choice' || !audit) {
    return {
      lines: () => [plain(detail ?? '')],
      prompt: 'Approve? [y/N] ',
      read: (typed) => ({ move: /^y(es)?$/i.test(typed) ? 'approve' : 'reject' }),
    };
  }
  const top = topFindings(audit).join(',') || 'none';
  return {
    lines: (style) => [
      ...auditLines(audit, style),
      '',
      style.dim(`Choose numbers such as 1,3 or 2-4, all or none. The default is ${top}.`),
    ],
    prompt: 'Which findings should become plans? ',
    read(typed) {
      const choice = readChoice(typed || top, audit);
      return 'numbers' in choice ? { move: 'answer', text: typed || top } : choice;
    },
  };
}
