import { createHash } from 'node:crypto';
import { oneLine } from '../../../base/text/plain.js';
import { commandFor } from '../../../model/moves.js';
import { describeFailure, describeMerge, isLeftOut } from '../../../model/status/integrate.js';
import { type Account, needsPerson, type PlanAccount } from '../account.js';
import { headline, moment, STANDINGS, tally, timeTaken, tokenCount, tokenDetail, verdictOf } from '../words.js';
import { graph } from './graph.js';
import { type Content, html, type Markup } from './markup.js';
import { gateItem, planSection, warningList } from './plan.js';
import { STYLE } from './style.js';
import { timeline } from './timeline.js';

const MAX_UNFOLDED_PLANS = 12;

/** The account as one page. It has no script, and its policy lets it load nothing but its own style. */
export function renderPage(account: Account): string {
  const styleHash = createHash('sha256').update(STYLE).digest('base64');
  const policy = `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;
  return [
    '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    html`<title>${account.title}</title>`.source,
    `<style>${STYLE}</style>\n</head>`,
    html`<body><main>${body(account)}</main></body>`.source,
    '</html>\n',
  ].join('\n');
}

function body(account: Account): Markup {
  const { id, kind, title, startedAt, usage, plans, warnings, integration } = account;
  const isAlone = kind === 'run';
  const isShort = plans.length <= MAX_UNFOLDED_PLANS;
  const part = (heading: string, content: Content): Content => content && html`<h2>${heading}</h2>${content}`;
  const tile = (figure: Content, name: string, tone = ''): Markup =>
    html`<div class="card tile ${tone}"><b>${figure}</b>${name}</div>`;
  const hasOrder = plans.some(({ needs, after }) => needs.length + after.length > 0);
  const sections = plans.map((plan, index) => planSection(plan, index, { plan: isShort && !!plan.run, diff: isAlone }));

  return html`<header><p class="quiet">Improve · <code>${id}</code> · ${moment(startedAt)}</p>
    <h1>${title}</h1><p class="lead text">${headline(account)}</p></header>
    <div class="tiles">${!isAlone && !integration && tally(plans).map(([standing, count]) => tile(count, STANDINGS[standing], standing))}
    ${tile(timeTaken(account), 'Time')}${tile(tokenCount(usage), 'Tokens')}</div>
    ${warningList(warnings)}
    ${integration && part('Integration', integrationPart(integration))}
    ${part('Needs you', !isAlone && plans.some(needsPerson) && html`<ul class="card asks">${plans.map(ask)}</ul>`)}
    ${part('To land', kind === 'batch' && plans.some(({ run }) => run?.land) && html`<p><code class="command">${commandFor('land', id)}</code></p>`)}
    ${part('Dependencies', hasOrder && graph(plans))}
    ${part('Timeline', plans.length > 0 && timeline(plans))}
    ${part(isAlone ? 'Plan' : 'Plans', plans.length > 0 && sections)}
    <footer class="quiet">${tokenDetail(usage)}. To check a checkpoint against its record, run <code>improve verify COMMIT</code></footer>`;
}

function ask(plan: PlanAccount, index: number): Content {
  const { id, title, standing, run } = plan;
  return (
    needsPerson(plan) &&
    html`<li><a class="name" href="#plan-${index}"><b>${id}</b> ${title}</a><span class="badge ${standing}">${verdictOf(plan)}</span>
    ${run?.detail && html`<span class="quiet why">${oneLine(run.detail, 300)}</span>`}
    ${run?.next && html`<code class="command">${run.next}</code>`}</li>`
  );
}

function integrationPart({ branch, plans, failures }: NonNullable<Account['integration']>): Markup {
  return html`<div class="card body"><p>On <code>${branch}</code></p>
    <ul>${plans.map(
      (
        merge,
      ) => html`<li class="gate ${isLeftOut(merge) ? 'blocked' : 'approved'}"><b class="mark">${isLeftOut(merge) ? '✗' : '✓'}</b>
      <b>${merge.plan.id}</b> ${merge.plan.title} <span class="quiet">${describeMerge(merge)}</span></li>`,
    )}</ul>
    ${failures.map((failure) => html`<h3>${describeFailure(failure)}</h3><ul>${gateItem({ ...failure, passed: false })}</ul>`)}</div>`;
}
