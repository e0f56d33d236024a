import { duration } from '../../base/text/duration.js';
import { oneLine } from '../../base/text/plain.js';
import { isBatchView, type View } from '../../client/status.js';
import { isSettled } from '../../model/status/common.js';
import { isRun } from '../../model/status/run.js';
import { elapsed, fit, state, table, tokens } from './format.js';
import { batchRow } from './status.js';
import { isTerminal, styleFor } from './style.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 24;
const FRAME_MS = 100;
// Each line of a frame must be one row to erase, also where a terminal counts widths otherwise than we do.
const [NO_WRAP, WRAP] = ['\u001b[?7l', '\u001b[?7h'];

/** Narrates a run on stderr: each event as a line and, on a terminal, a live frame below them. */
export class Progress {
  private readonly stream = process.stderr;
  private readonly style = styleFor(process.stderr);
  private readonly live = isTerminal(process.stderr);
  private readonly told = new Set<string>();
  private rows = 0;
  private drawnAt = 0;

  show(view: View): void {
    const news = this.events(view).filter(([key]) => !this.told.has(key));
    for (const [key] of news) this.told.add(key);
    if (!news.length && (!this.live || Date.now() - this.drawnAt < FRAME_MS)) return;
    const frame = this.live && !isSettled(view) ? this.frame(view).map((line) => fit(line, this.columns())) : [];
    const lines = (texts: string[]): string => texts.map((text) => `${text}\n`).join('');
    this.stream.write(
      this.eraser() + lines(news.map(([, line]) => line)) + (frame.length ? NO_WRAP + lines(frame) + WRAP : ''),
    );
    this.rows = frame.length;
    this.drawnAt = Date.now();
  }

  close(): void {
    this.stream.write(this.eraser() + (this.told.size ? '\n' : ''));
    this.rows = 0;
  }

  private columns(): number {
    return this.stream.columns || 80;
  }

  private eraser(): string {
    return this.rows ? `\u001b[${this.rows}A\u001b[J` : '';
  }

  /** Pairs of a key, by which each is told once, and a line. */
  private events(view: View): [string, string][] {
    const { dim, yellow } = this.style;
    const stamp = (at: string): string => dim(duration(Date.parse(at) - Date.parse(view.startedAt)).padStart(6));
    const now = stamp(new Date().toISOString());
    const events: [string, string][] = [['id', `${this.style.bold(oneLine(view.id))}  ${oneLine(view.title)}`]];

    if (isBatchView(view)) {
      for (const run of this.live ? [] : view.runs.filter((entry) => 'id' in entry || entry.outcome)) {
        const line = `${oneLine(run.plan.id)} ${state(run, this.style)}`;
        events.push([line + ('id' in run ? run.timeline.length : ''), `${now}  ${line}`]);
      }
    } else {
      let reviews = 0;
      for (const [index, { phase, at }] of view.timeline.entries()) {
        const first = isRun(view) && phase === 'revising' && reviews++ === 0 ? view.rounds[0] : undefined;
        const objections = first
          ? first.findings.length + first.outOfScope.length + first.gates.filter(({ passed }) => !passed).length
          : 0;
        if (phase !== 'finished')
          events.push([
            `phase ${index}`,
            `${stamp(at)}  ${oneLine(phase)}${objections ? dim(` (objections: ${objections})`) : ''}`,
          ]);
      }
      for (const { label, doing, startedAt } of this.live ? [] : view.live.filter((job) => job.doing)) {
        events.push([startedAt + doing, `${now}    ${dim(oneLine(`${label}: ${doing} · ${tokens(view.usage)}`))}`]);
      }
    }
    // Early, since whoever started the run may leave before its answer repeats them.
    for (const warning of isSettled(view) ? [] : view.warnings)
      events.push([warning, `${yellow('warning:')} ${oneLine(warning, 1000)}`]);
    if (view.retryAt)
      events.push([
        view.retryAt,
        `${now}  ${yellow(`${view.reason}: continues at ${new Date(view.retryAt).toLocaleString()}`)}`,
      ]);
    if (view.stalled) events.push([view.stalled, `${now}  ${yellow(view.stalled)}`]);
    return events;
  }

  private frame(view: View): string[] {
    const { dim, cyan } = this.style;
    const spinner = cyan(SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length));
    const totals = dim(`${elapsed(view)} · ${tokens(view.usage)} · Ctrl-C detaches`);
    const room = Math.max(3, (this.stream.rows || 24) - 4);
    if (!isBatchView(view)) {
      const jobs = view.live
        .slice(0, room)
        .map(({ label, doing }) => `    ${oneLine(label)}${dim(doing && `: ${oneLine(doing)}`)}`);
      return [`${spinner} ${state(view, this.style)}  ${totals}`, ...jobs];
    }
    const done = view.runs.filter(({ outcome }) => outcome).length;
    const filled = Math.round((BAR_WIDTH * done) / Math.max(1, view.runs.length));
    const firstOpen = view.runs.findIndex(({ outcome }) => !outcome);
    const from = Math.max(0, Math.min(firstOpen, view.runs.length - room));
    const paused = view.outage ? this.style.yellow(`  paused: ${view.outage}`) : '';
    return [
      ...table(
        view.runs.slice(from, from + room).map((run) => batchRow(run, this.style, this.columns() < 130 ? 20 : 40)),
      ),
      `${spinner} ${cyan('█'.repeat(filled))}${dim('░'.repeat(BAR_WIDTH - filled))} ${done}/${view.runs.length}${paused}  ${totals}`,
    ];
  }
}
