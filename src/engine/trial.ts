// The trial: gates run on the base, before any token is spent. Work on one tree shares the results.

import { existsSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { lastingVariables } from '../base/environment.js';
import { entryAt, listFolder, readJsonIfWhole, writeJson } from '../base/files.js';
import { sha256 } from '../base/ids.js';
import { once } from '../base/once.js';
import { safeData } from '../base/safe-text.js';
import { excerpt } from '../base/text/excerpt.js';
import type { GateResult } from '../model/status/run.js';
import { isSearch, operandsOf } from '../plan/gates/commands.js';
import { gateFrom } from '../plan/gates/declared.js';
import { callsByFolder, gateKey, onlyLooks } from '../plan/gates/gate.js';
import { type Complaints, complaintsOf, readOnlyPathIn } from '../plan/gates/unworkable.js';
import { foldersAbove } from '../plan/paths.js';
import type { Gate } from '../plan/types.js';
import { isAnyIgnored } from '../system/git/included.js';
import { filesAt, filesHolding, treeOf } from '../system/git/repository.js';
import type { Worktree } from '../system/git/worktree.js';
import { holderOf, withLock } from '../system/process/lock.js';
import { revealed } from '../system/process/log-writer.js';
import type { Home } from '../system/store/home.js';
import { sideCheckout } from './checkouts.js';
import { CommandFailure, type CommandResult } from './command.js';
import type { StepContext } from './context.js';
import { GatePass, type PassRequest } from './gate-pass.js';
import type { GateReport, GateRequest } from './gates.js';
import { despitePortClashes, hasPortClash } from './port-clashes.js';
import { describeBlocked } from './sandbox/blocked.js';
import { stopServices } from './services.js';

const KEPT_MS = 24 * 3_600_000;
const MAX_MATCHES = 50;

export interface TrialRequest extends Omit<PassRequest, 'tree'> {
  gates: Gate[];
  /** Begins the keys of the configured gates' jobs. */
  configuredKey: string;
  /** Take no earlier result, since a person has changed something that code cannot see. */
  afresh?: boolean;
  /** Run setup even if no gate needs it, since nothing else will show that it works. */
  provesSetup?: boolean;
}

export interface Tried extends GateResult {
  /** What it seems to have missed in the sandbox, if it failed. */
  blocked?: string;
  isUnfinished?: boolean;
  complaints: Complaints;
  /** The files that a search found. */
  matches: string[];
}

interface Stored {
  tried: Tried;
  /** The user's commit, and the gates that ran before it and may have built something. A failure holds only after the same. */
  after: string;
}

/** Throws if setup fails, or a configured gate does: one that is red before the work would fail every candidate. */
export async function tryGates(context: StepContext, request: TrialRequest): Promise<Tried[]> {
  const { home, spec, signal } = context;
  const { gates, setup, key, side = 'clean' } = request;
  const configured = spec.settings.gates.map((gate) => gateKey(gateFrom(gate)));
  const checkout = await sideCheckout(context, side, { include: true });
  const conditions = conditionsOf(context, { setup, tree: await treeOf(context.repository, spec.base) }, checkout);
  const needsBuild = await Promise.all(gates.map((gate) => dependsOnABuild(gate, checkout)));

  let opened: GatePass | undefined;
  const open = once(async (): Promise<GatePass> => {
    forgetOldTrials(home);
    opened = await GatePass.open(context, { ...request, tree: spec.base });
    return opened;
  });
  const prepare = once(async (): Promise<GatePass> => {
    const pass = await open();
    const failure = await pass.prepare();
    if (failure) throw new CommandFailure(failure);
    return pass;
  });
  const run = async (at: number): Promise<{ tried: Tried; ran: CommandResult }> => {
    const [gate, pass] = [gates[at] as Gate, await (needsBuild[at] ? prepare : open)()];
    const position = configured.indexOf(gateKey(gate)) + 1;
    const isFirstTry = pass.progress.jobs === key;
    const job =
      position && isFirstTry
        ? `${request.configuredKey}-gate-${position}`
        : `${pass.progress.jobs}-plan-gate-${at + 1}`;
    const label = 'gate on the base';
    const { result, ran } = await despitePortClashes(
      context,
      await pass.run(gate, job, { label }),
      (outcome) => [outcome.result],
      (attempt) => pass.run(gate, `${job}-port-${attempt}`, { label, alone: true }),
    );
    if (position && !result.passed) {
      const failed = `The configured gate \`${result.command}\` fails on the base, so no plan could pass: it ${result.detail}.`;
      throw new CommandFailure(`${failed}\n${excerpt(result.output, 1500)}`.trim());
    }
    const tried = await examine(context, gate, pass.checkout, result, ran);
    if (!result.passed) tried.blocked = describeBlocked(context, ran.blocked);
    if (ran.exitCode === null) tried.isUnfinished = true;
    // A change may teach the build to make a folder that git ignores.
    const isBuilt = setup.length > 0 || gates.slice(0, at).some(({ command }) => !onlyLooks(command));
    if (
      isBuilt &&
      (await isAnyIgnored(
        checkout,
        tried.complaints.missing.map(({ folder }) => folder.slice(0, -1)),
      ))
    )
      tried.complaints.missing = [];
    return { ran, tried };
  };

  const tryOrRecall = (at: number, gate: Gate): Promise<Tried> => {
    const builders = [...gates.slice(0, needsBuild[at] ? at : 0).entries()].filter(
      ([, { command }]) => !onlyLooks(command),
    );
    const after = sha256([spec.ownCommit, ...builders.map(([, builder]) => gateKey(builder))].join());
    const file = trialFile(home, conditions + (asksGit(gate) ? spec.base : ''), gate);
    const tryOnce = async (): Promise<Tried> => {
      const known = request.afresh || isOld(file) ? null : readJsonIfWhole<Stored>(file);
      if (known && (known.tried.passed || (known.after === after && !configured.includes(gateKey(gate)))))
        return known.tried;
      // A job that has run is not run again, so this costs only those whose result was taken from an earlier trial.
      for (const [position] of builders) await run(position);
      const { tried, ran } = await run(at);
      // A timeout, a missing program or a port that is taken says nothing that will still hold for the next run.
      if (ran.exitCode !== null && ran.exitCode < 126 && !hasPortClash(tried))
        writeJson(file, { tried, after } satisfies Stored);
      return tried;
    };
    return withLock(file.replace(/json$/, 'lock'), tryOnce, signal);
  };

  try {
    const results: Tried[] = [];
    for (const [at, gate] of gates.entries()) results.push(await tryOrRecall(at, gate));
    if (request.provesSetup && !needsBuild.includes(true)) await prepare();
    return results;
  } finally {
    // After a crash the results may all be known, and the services of the attempt before still running.
    await (opened?.close() ?? stopServices(context, 'gates'));
  }
}

/** A trial belongs to a tree. So gates that have passed on a candidate or a landing need no trial once that is a base. */
export async function keepAsTrial(context: StepContext, request: GateRequest, report: GateReport): Promise<void> {
  if (report.rewritten.length || !report.results.length || !report.results.every(({ passed }) => passed)) return;
  const conditions = conditionsOf(context, request, await sideCheckout(context, 'clean', { include: true }));
  for (const [at, gate] of request.gates.entries()) {
    const result = report.results[at] as GateResult;
    if (result.flaky || asksGit(gate)) continue;
    writeJson(trialFile(context.home, conditions, gate), {
      tried: withoutFindings(result),
      after: '',
    } satisfies Stored);
  }
}

/** Its result depends on HEAD, and not on the tree alone. */
function asksGit({ command }: Gate): boolean {
  return /\bgit\b/.test(command);
}

function trialFile(home: Home, conditions: string, gate: Gate): string {
  return home.path('trials', `${sha256(conditions + gateKey(gate))}.json`);
}

function withoutFindings(result: GateResult): Tried {
  return { ...result, output: '', complaints: { usage: null, missing: [] }, matches: [] };
}

/** A search of the sources needs neither setup nor an earlier gate, and so need not wait for them. */
async function dependsOnABuild(gate: Gate, checkout: Worktree): Promise<boolean> {
  // What a variable or a substitution stands for is not known here.
  if (!onlyLooks(gate.command) || /\$[\w({]|`|<\(/.test(gate.command)) return true;
  const paths = callsByFolder(gate).flatMap((call) => {
    const operands = isSearch(call) ? operandsOf(call).paths : call.args.filter((arg) => /^[\w.][\w./*@-]*$/.test(arg));
    return operands.map((operand) => posix.join(call.folder, operand));
  });
  const isInANewFolder = (path: string): boolean =>
    path.includes('/') && !existsSync(join(checkout.root, String(path.split('/')[0])));
  return paths.some(isInANewFolder) || isAnyIgnored(checkout, paths);
}

async function examine(
  context: StepContext,
  gate: Gate,
  { root }: Worktree,
  result: GateResult,
  ran: CommandResult,
): Promise<Tried> {
  if (result.passed || !result.output) return withoutFindings(result);
  const files = new Set(await filesAt(context.repository, context.spec.base));
  const folders = new Set([...files].flatMap(foldersAbove));
  const checkout = {
    has: (path: string) => existsSync(join(root, path)),
    tracks: (folder: string) => folders.has(folder),
  };
  const where = callsByFolder(gate).at(-1)?.folder ?? '';
  const named = onlyLooks(gate.command)
    ? ran.stdout.split('\n').map((line) => posix.join(where, line.replace(/:.*/s, '')))
    : [];
  const found = {
    complaints: {
      ...complaintsOf(gate, revealed(ran.stderr), checkout),
      ...(await writeOutside(context, root, ran, files)),
    },
    matches: [...new Set(named.filter((path) => files.has(path)))].slice(0, MAX_MATCHES),
  };
  return { ...result, output: excerpt(result.output, 1500), ...safeData(found, context) };
}

async function writeOutside(
  { repository, spec }: StepContext,
  root: string,
  ran: CommandResult,
  files: Set<string>,
): Promise<Pick<Complaints, 'readOnly'>> {
  const output = revealed(`${ran.stdout}\n${ran.stderr}`);
  const found = readOnlyPathIn(output, root);
  if (!found) return {};
  const inTheError = output.replaceAll(`${root}/`, ' ').match(/[\w.@/-]+/g) ?? [];
  // A program may have added to the folder that its source names.
  const folder = found.path.split('/', 3).join('/');
  const writers = [
    ...inTheError.filter((word) => files.has(word)),
    ...(await filesHolding(repository, spec.base, folder)),
  ];
  return { readOnly: { complaint: found.complaint, writers: [...new Set(writers)] } };
}

/** All that a gate's result on the base depends on, as far as code can know. */
function conditionsOf(
  { repository, spec, env }: StepContext,
  { setup, tree }: Pick<PassRequest, 'setup' | 'tree'>,
  { notes }: Worktree,
): string {
  const { network, allow, setupInputs, passEnv, gateTimeoutSeconds, services } = spec.settings;
  const included = notes.neverCaptured.map((path) => [path, entryAt(join(repository.root, path))?.mtimeMs]);
  return JSON.stringify([
    repository.root,
    tree,
    spec.launcher,
    setup,
    network,
    allow,
    setupInputs,
    passEnv,
    gateTimeoutSeconds,
    lastingVariables(env),
    included,
    services,
  ]);
}

/** Tools and registries change too. */
function isOld(file: string): boolean {
  return Date.now() - (entryAt(file)?.mtimeMs ?? Date.now()) > KEPT_MS;
}

function forgetOldTrials(home: Home): void {
  const entries = listFolder(home.path('trials')).map((name) => home.path('trials', name));
  for (const path of entries.filter(isOld))
    if (!path.endsWith('.lock') || !holderOf(path)) rmSync(path, { recursive: true, force: true });
}
