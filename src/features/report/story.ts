import { head } from '../../base/text/plain.js';
import { traitsOf } from '../../model/commands.js';
import type { RunCommand } from '../../model/status/words.js';
import type { Change } from '../../work/change/change.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { isResolution } from '../../work/run/spec.js';
import type { Chapter } from './account.js';
import { markSurvivors } from './survivors.js';

const TITLES: Record<RunCommand, string> = {
  execute: 'Carried out by the executor',
  amend: 'Amended by the executor',
  answer: 'Continued by the executor, after an answer',
  recheck: 'Rechecked as its owner left it',
  review: 'Reviewed as its author committed it',
};

export function storyOf(change: Change): Chapter[] {
  return change.runs.map((run) => {
    const { id, command, rounds, sinceThen, usage, checkpoint, detail } = run;
    const spec = change.recordOf(run).specIfWhole<PlanSpec>();
    const request = traitsOf(run).takesRequest ? spec?.existing?.requests.at(-1) : undefined;
    return {
      id,
      command,
      title: spec && isResolution(spec) && command === 'amend' ? 'Conflicts resolved by the executor' : TITLES[command],
      request: request ? head(request, 2000) : null,
      sinceThen,
      rounds: markSurvivors(rounds),
      usage,
      ending: checkpoint || change.runs.length === 1 ? null : detail,
    };
  });
}
