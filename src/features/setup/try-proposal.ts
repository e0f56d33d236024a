import { excerpt } from '../../base/text/excerpt.js';
import type { Attempt } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { tryInScratch } from '../../engine/scratch-preflight.js';
import { tryGates } from '../../engine/trial.js';
import type { GateResult } from '../../model/status/run.js';
import { gateFrom } from '../../plan/gates/declared.js';
import { setupFrom } from '../../system/store/settings.js';
import type { SetupEntry } from './inputs.js';
import type { Proposal } from './propose.js';

export interface TriedProposal {
  config: Proposal<SetupEntry>;
  /** Whether `config` has passed on HEAD as it stands. */
  works: boolean;
  /** What was changed in the proposal, or why it could not be tried. */
  notes: string[];
}

/** Runs a proposal on HEAD. It adds the build if that makes a gate pass, and leaves out gates that still fail. */
export async function tryProposal(
  project: Project,
  proposed: Proposal<SetupEntry>,
  build: string | null,
  attempt: Attempt,
): Promise<TriedProposal> {
  const failuresOf = async ({
    setup: entries,
    gates: commands,
  }: Proposal<SetupEntry>): Promise<GateResult[] | string> => {
    const gates = commands.map((command) => gateFrom(command));
    // They are not configured yet, so one that fails must not end the trial.
    const spec = { ...project.spec, settings: { ...project.spec.settings, ...setupFrom(entries), gates: [] } };
    const setup = spec.settings.setup ?? [];
    const tried = await tryInScratch({ ...project, spec }, gates, attempt, (context) =>
      tryGates(context, { key: 'init', configuredKey: 'init', setup, gates, afresh: true, provesSetup: true }),
    );
    return typeof tried === 'string' ? tried : tried.filter(({ passed }) => !passed);
  };

  const asProposed = await failuresOf(proposed);
  if (typeof asProposed === 'string') return { config: proposed, works: false, notes: [asProposed] };
  const withBuild = { ...proposed, setup: [...proposed.setup, String(build)] };
  const afterBuild = asProposed.length && build ? await failuresOf(withBuild) : asProposed;
  const buildHelps = typeof afterBuild !== 'string' && afterBuild.length < asProposed.length;
  const { setup, gates } = buildHelps ? withBuild : proposed;
  // What a gate says after the build is nearer to what is really wrong with it.
  const isBuilt = typeof afterBuild !== 'string' && afterBuild !== asProposed;
  const told = (first: GateResult): GateResult =>
    (isBuilt && afterBuild.find(({ command }) => command === first.command)) || first;
  const failed = buildHelps ? afterBuild : asProposed.map(told);

  const notes = [
    ...(buildHelps ? [`The gates need a build first, so setup has \`${build}\`.`] : []),
    ...failed.map(({ command, detail, output }) =>
      `\`${command}\` is left out, since it fails on HEAD${isBuilt ? `, also after \`${build}\`,` : ''} and would stop every plan: it ${detail}.\n${excerpt(output, 600, 8)}`.trim(),
    ),
  ];
  return {
    config: { setup, gates: gates.filter((gate) => !failed.some(({ command }) => command === gate)) },
    works: true,
    notes,
  };
}
