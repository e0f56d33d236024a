import { countOf, head } from '../../../base/text/plain.js';
import { describeCast } from '../../../model/agent-choice.js';
import { noteOnGate } from '../../../model/status/assurance.js';
import { blocks, describeRerun, notesOnFinding, placeOf } from '../../../model/status/findings.js';
import type { Finding, GateResult, RerunScript, Round } from '../../../model/status/run.js';
import type { Chapter, PlanAccount, RunAccount } from '../account.js';
import {
  changeOf,
  ROUND_VERDICTS,
  roundTitle,
  SOURCES,
  timeTaken,
  tokenCount,
  tokenDetail,
  verdictOf,
} from '../words.js';
import { type Content, html, type Markup } from './markup.js';

const ROUND_STANDINGS = { APPROVE: 'approved', REVISE: 'waiting', BLOCK: 'blocked' };

/** All that is known of one plan. Its anchor is inside, so that a link to it unfolds it. */
export function planSection(plan: PlanAccount, index: number, open: { plan: boolean; diff: boolean }): Markup {
  const { id, title, standing, run, path } = plan;
  return html`<details class="card plan" ${open.plan && html`open`}>
    <summary><span class="name"><b>${id}</b> ${title}</span>
    <span class="quiet">${run && changeOf(run)}</span><span class="badge ${standing}">${verdictOf(plan)}</span></summary>
    <div class="body" id="plan-${index}">${run ? runParts(path, run, open.diff) : html`<p><code>${path}</code> has not been run.</p>`}</div>
    </details>`;
}

export function gateItem(gate: GateResult): Markup {
  const { command, passed, detail, output } = gate;
  const note = passed ? noteOnGate(gate) : detail;
  return html`<li class="gate ${passed ? 'approved' : 'blocked'}"><b class="mark">${passed ? '✓' : '✗'}</b> <code>${command}</code>
    ${note && html`<span class="quiet">${note}</span>`}${output && html`<pre>${output}</pre>`}</li>`;
}

export function warningList(warnings: string[]): Content {
  return warnings.map((warning) => html`<p class="note waiting"><b>Warning</b> ${warning}</p>`);
}

function runParts(path: string, run: RunAccount, openDiff: boolean): Markup {
  const { detail, checkpoint, branch, next, planFindings, story, message, land, assurances, notes, diff } = run;
  const fact = (name: string, value: Content): Content => value && html`<dt>${name}</dt><dd>${value}</dd>`;
  const section = (title: string, items: string[]): Content =>
    items.length > 0 &&
    html`<h3>${title}</h3><ul class="prose">${items.map((item) => html`<li>${head(item, 2000)}</li>`)}</ul>`;
  return html`${detail && html`<p class="text">${detail}</p>`}
    ${message && html`<p><b>${message.title}</b></p><p class="text">${message.description}</p>`}
    <dl>${fact('Plan', html`<code>${path}</code>`)}
    ${fact('Checkpoint', checkpoint && html`<code>${checkpoint.slice(0, 10)}</code> on <code>${branch}</code>`)}
    ${fact('Agents', describeCast(run.agents))}
    ${fact('Cost', `${timeTaken(run)}, ${tokenDetail(run.usage)}`)}
    ${fact('To land it', land && html`<code class="command">${land}</code>`)}
    ${fact('To continue', next && html`<code class="command">${next}</code>`)}</dl>
    ${warningList(run.warnings)}${assurances.map(({ label, items }) => section(label, items))}
    ${planFindings.length > 0 && html`<h3>Findings in the plan</h3><ul>${planFindings.map(findingItem)}</ul>`}
    ${story.map((chapter) => chapterPart(chapter, story.length > 1))}
    ${section("The executor's notes", notes)}
    ${
      diff &&
      html`<details class="diff" ${openDiff && html`open`}><summary>Diff</summary><pre>${diffLines(diff.text)}</pre>
      ${diff.truncated && html`<p class="quiet">This is its beginning. For all of it, run <code>improve diff ${run.id}</code></p>`}</details>`
    }`;
}

function chapterPart(
  { id, title, request, sinceThen, rounds, usage, ending }: Chapter,
  isOneOfSeveral: boolean,
): Markup {
  const lines = [...(request ? [`Asked for: ${request}`] : []), ...sinceThen];
  const opening = html`<h3>${title} <span class="quiet">${id}, ${tokenCount(usage)} tokens</span></h3>
    ${lines.map((line) => html`<p class="text">${line}</p>`)}`;
  return html`${isOneOfSeveral && opening}${rounds.length > 0 && html`<div class="rounds">${rounds.map(roundPart)}</div>`}
    ${ending && html`<p class="text quiet">It ended without a checkpoint. ${ending}</p>`}`;
}

function roundPart(round: Round): Markup {
  const { verdict, gates, outOfScope, findings, moreFindings, scripts = [], reviewed } = round;
  const rerun = (script: RerunScript): Markup =>
    gateItem({ command: describeRerun(script), passed: script.fails === false, detail: '', output: script.output });
  const stray = (path: string): Markup =>
    gateItem({ command: path, passed: false, detail: 'is out of scope', output: '' });
  return html`<section><h3>${roundTitle(round)} <span class="badge ${ROUND_STANDINGS[verdict]}">${ROUND_VERDICTS[verdict]}</span></h3>
    <ul>${gates.map(gateItem)}${scripts.map(rerun)}${outOfScope.map(stray)}${findings.map(findingItem)}</ul>
    ${!!moreFindings && html`<p class="quiet">${countOf(moreFindings, 'less severe finding')} more</p>`}
    ${reviewed ? !findings.length && html`<p class="quiet">No findings.</p>` : html`<p class="quiet">The reviewers were not asked.</p>`}</section>`;
}

function findingItem(finding: Finding): Markup {
  const { id, severity, source, problem, fix, file, script, output } = finding;
  const standing = blocks(finding) ? 'blocked' : 'skipped';
  return html`<li class="finding ${standing}">
    <p><b class="mark">${id} ${severity}</b> <span class="quiet">${SOURCES[source]}</span> ${file && html`<code>${placeOf(finding)}</code>`}
    ${notesOnFinding(finding).map((note) => html`<span class="badge ${standing}">${note}</span> `)}</p>
    <p class="text">${problem}</p>${fix && html`<p class="text quiet">Fix: ${fix}</p>`}
    ${script && html`<pre>${script}</pre>`}${output && html`<pre>${output}</pre>`}</li>`;
}

/** A file's header becomes one line. Only there do "---" and "+++" not mean a change. */
function diffLines(patch: string): Content {
  let inHeader = false;
  return patch.split('\n').map((line) => {
    const startsFile = line.startsWith('diff --git ');
    inHeader = startsFile || (inHeader && !line.startsWith('@@'));
    if (startsFile)
      return html`<span class="file">${/^diff --git a\/(.*) b\/\1$/.exec(line)?.[1] ?? line.slice(11)}</span>`;
    if (inHeader) return !/^(index |--- |\+\+\+ )/.test(line) && html`<span class="hunk">${line}</span>`;
    return html`<span class="${{ '+': 'added', '-': 'removed', '@': 'hunk' }[line.charAt(0)]}">${line}</span>`;
  });
}
