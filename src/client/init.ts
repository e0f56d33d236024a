import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Refusal } from '../base/errors.js';
import { writeOnce } from '../base/files.js';
import { prettyJson } from '../base/text/json.js';
import type { Attempt } from '../engine/context.js';
import { type ProposedModels, proposeAgents } from '../engine/current-models.js';
import { openProject } from '../engine/project.js';
import { examplePlan } from '../features/setup/example-plan.js';
import { withInputs } from '../features/setup/inputs.js';
import { proposeConfig } from '../features/setup/propose.js';
import { findToolsPlans } from '../features/setup/tools-plans.js';
import { type TriedProposal, tryProposal } from '../features/setup/try-proposal.js';
import { Backlog, EXAMPLE_PLAN } from '../system/backlog/folder.js';
import { findCommit, openRepository } from '../system/git/repository.js';
import { resolveSettings } from '../system/store/settings.js';
import type { Caller } from './caller.js';

export interface Initialised extends TriedProposal {
  config: TriedProposal['config'] & ProposedModels & { plans?: string };
  /** From the repository's root. */
  written: string[];
  /** Files that were there already, and are as they were. */
  kept: string[];
}

/** Proposes a configuration, tries it, and writes it and an example plan if they are missing. */
export async function init(
  caller: Caller,
  { repository: path = '.', dryRun = false, run = true } = {},
  attempt: Attempt = {},
): Promise<Initialised> {
  const { cwd, env, choice } = caller;
  const repository = await openRepository(resolve(cwd, path), env);
  const settings = resolveSettings(repository.root, env, choice);
  const backlog = new Backlog(repository.root, settings.plans);
  const { config: commands, build } = await proposeConfig(repository.root);
  const proposed = { ...commands, setup: await withInputs(repository, commands.setup) };
  const untried = (...notes: string[]): TriedProposal => ({ config: proposed, works: false, notes });
  const isWorthTrying =
    run &&
    !dryRun &&
    proposed.setup.length + proposed.gates.length > 0 &&
    !existsSync(join(repository.root, 'improve.json'));
  const tried = isWorthTrying
    ? await openProject(caller, repository.root).then(
        (project) => tryProposal(project, proposed, build, attempt),
        (error) => (error instanceof Refusal ? untried(`It was not tried. ${error.message}`) : Promise.reject(error)),
      )
    : untried();
  const found = settings.plans || backlog.files().length ? null : findToolsPlans(repository.root);
  const config = {
    ...(found && { plans: found.folder }),
    ...tried.config,
    ...(await proposeAgents(settings, repository.env)),
  };
  const folder = backlog.folders.find((candidate) => existsSync(candidate)) ?? String(backlog.folders[0]);
  const files = {
    [join(repository.root, 'improve.json')]: prettyJson(config),
    ...(!found &&
      backlog.files().length === backlog.numberedFiles().length && {
        [join(folder, EXAMPLE_PLAN)]: examplePlan(await findCommit(repository, 'HEAD'), config.gates.at(-1)),
      }),
  };

  const result: Initialised = {
    ...tried,
    notes: [...tried.notes, ...(found?.notes ?? [])],
    config,
    written: [],
    kept: [],
  };
  for (const [file, content] of Object.entries(files)) {
    if (existsSync(file)) result.kept.push(backlog.nameOf(file));
    else if (!dryRun) {
      mkdirSync(dirname(file), { recursive: true });
      if (writeOnce(file, content, 0o666)) result.written.push(backlog.nameOf(file));
    }
  }
  return result;
}
