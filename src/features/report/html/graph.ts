import { oneLine } from '../../../base/text/plain.js';
import type { PlanAccount } from '../account.js';
import { STANDINGS, verdictOf } from '../words.js';
import { type Edge, layOut } from './layout.js';
import { html, type Markup } from './markup.js';

const ROOMY = { width: 216, height: 52, across: 262, down: 66, columns: 4 };
const COMPACT = { width: 56, height: 24, across: 79, down: 31, columns: 13 };
const MAX_ROOMY_PLANS = 24;
const MARGIN = 2;

/** The plans and their order, left to right. Each links to its own section. */
export function graph(plans: PlanAccount[]): Markup {
  const size = plans.length > MAX_ROOMY_PLANS ? COMPACT : ROOMY;
  const { cells, edges, columns, rows } = layOut(plans, size.columns);
  const at = (index: number) => ({
    x: MARGIN + (cells[index]?.column ?? 0) * size.across,
    y: MARGIN + (cells[index]?.row ?? 0) * size.down,
  });

  const arrow = ({ from, to, hard }: Edge): Markup => {
    const [x1, y1] = [at(from).x + size.width, at(from).y + size.height / 2];
    const [x2, y2] = [at(to).x - 6, at(to).y + size.height / 2];
    const bend = x2 - (size.across - size.width - 6) / 2;
    const curve = `M${x1} ${y1}H${2 * bend - x2}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`;
    return html`<path class="edge ${!hard && 'soft'}" d="${curve}"/><path class="tip" d="M${x2} ${y2 - 3.5}l6 3.5l-6 3.5z"/>`;
  };
  const label = ({ id, title, standing }: PlanAccount): Markup =>
    size === COMPACT
      ? html`<text class="id" x="${size.width / 2}" y="16" text-anchor="middle">${oneLine(id, 6)}</text>`
      : html`<text class="id" x="12" y="21">${oneLine(id, 14)}</text>
        <text class="state" x="${size.width - 12}" y="21" text-anchor="end">${STANDINGS[standing]}</text>
        <svg width="${size.width - 8}" height="${size.height}"><text x="12" y="40">${oneLine(title, 32)}</text></svg>`;
  const node = (plan: PlanAccount, index: number): Markup =>
    html`<a href="#plan-${index}"><g class="node ${plan.standing}" transform="translate(${at(index).x} ${at(index).y})">
      <title>${plan.id} ${plan.title} (${verdictOf(plan)})</title>
      <rect width="${size.width}" height="${size.height}" rx="7"/>${label(plan)}</g></a>`;

  const width = (columns - 1) * size.across + size.width + 2 * MARGIN;
  const height = (rows - 1) * size.down + size.height + 2 * MARGIN;
  return html`<div class="card graph"><svg width="${width}" height="${height}" aria-label="The order of the plans">
    ${edges.map(arrow)}${plans.map(node)}</svg></div>
    ${edges.some(({ hard }) => !hard) && html`<p class="legend">A dashed arrow is only an order: the scopes overlap, or the dependency is soft.</p>`}`;
}
