import { duration } from '../../../base/text/duration.js';
import type { PlanAccount, RunAccount } from '../account.js';
import { gateScore, STANDINGS, tokenCount, verdictOf } from '../words.js';
import { html, type Markup } from './markup.js';

const LEGEND = { prepare: 'Preflight', execute: 'Executor', check: 'Gates', review: 'Review', wait: 'Waiting' };
const PHASES: Record<string, keyof typeof LEGEND> = {
  executing: 'execute',
  revising: 'execute',
  checking: 'check',
  scrutinizing: 'review',
  reviewing: 'review',
  waiting: 'wait',
};

/** One row a plan: its verdict, what it was doing when, and its cost. */
export function timeline(plans: PlanAccount[]): Markup {
  const runs = plans.flatMap(({ run, inherited }) => (run && !inherited ? [run] : []));
  const start = Math.min(...runs.map(({ startedAt }) => Date.parse(startedAt)));
  const end = Math.max(start + 1, ...runs.map(({ updatedAt }) => Date.parse(updatedAt)));
  const percent = (milliseconds: number): string => `${((100 * milliseconds) / (end - start)).toFixed(2)}%`;

  const bars = ({ timeline: phases }: RunAccount): Markup =>
    html`<svg class="bars" width="100%" height="14">${phases.map(({ phase, at }, index) => {
      const [from, next] = [Date.parse(at), phases[index + 1]];
      const length = (next ? Date.parse(next.at) : end) - from;
      return (
        phase !== 'finished' &&
        html`<rect class="${PHASES[phase] ?? 'prepare'}" x="${percent(from - start)}" width="${percent(Math.max(length, (end - start) / 300))}" height="14"><title>${phase}, ${duration(length)}</title></rect>`
      );
    })}</svg>`;
  const row = (plan: PlanAccount, index: number): Markup => {
    const { id, title, standing, reason, run, inherited } = plan;
    const aside = inherited ? 'an earlier run' : reason?.replaceAll('_', ' ');
    return html`<tr><td class="name"><a href="#plan-${index}"><b>${id}</b> ${title}</a></td>
      <td><span class="badge ${standing}" title="${verdictOf(plan)}">${STANDINGS[standing]}</span></td>
      <td class="when">${run && !inherited ? bars(run) : aside}</td>
      <td class="figure">${run && gateScore(run)}</td>
      <td class="figure">${run && !inherited && tokenCount(run.usage)}</td></tr>`;
  };

  return html`<div class="card rows"><table>
    <thead><tr><th>Plan</th><th>Verdict</th>
    <th>${runs.length > 0 && html`<span class="axis"><span>0</span><span>${duration((end - start) / 2)}</span><span>${duration(end - start)}</span></span>`}</th>
    <th class="figure">Gates</th><th class="figure">Tokens</th></tr></thead>
    <tbody>${plans.map(row)}</tbody></table></div>
    <p class="legend">${Object.entries(LEGEND).map(([name, label]) => html`<span><i class="${name}"></i>${label}</span>`)}</p>`;
}
