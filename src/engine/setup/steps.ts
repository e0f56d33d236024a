// Whose each setup command is, and which commit an install with the user's credentials can be made from.

import { sha256 } from '../../base/ids.js';
import { remembering } from '../../base/remember.js';
import { listOf } from '../../base/text/plain.js';
import { compilePatterns, matches } from '../../plan/patterns.js';
import { fields, git, objectId } from '../../system/git/git.js';
import { treeOf } from '../../system/git/repository.js';
import type { Spec, StepContext } from '../context.js';
import { ownCommitOf } from '../own-commit.js';

export interface Step {
  /** From 1. It names the job. */
  number: number;
  run: string;
  /** From the settings or `--setup`, and not from a plan. */
  isUsers: boolean;
  inputs?: string[];
}

/** The tree on which setup may run as the user's own, in place of the one that is wanted. */
export interface Source {
  tree: string;
  /** Whether it is the wanted one. */
  isSame: boolean;
  /** Whether the owner named it with `--trust-setup`. */
  isByOwnersWord: boolean;
  /** For each step whose inputs are the same in both, what names its result. */
  installs: Map<Step, string>;
}

const listings = remembering<string[]>(60_000);

export function stepsOf({ settings, request }: Spec, commands: string[]): Step[] {
  const users = [...(request.setup ?? []), ...(settings.setup ?? [])];
  const inputs = new Map(Object.entries(settings.setupInputs));
  return commands.map((run, at) => {
    // What follows a plan's command starts from whatever that has left.
    const isUsers = commands.slice(0, at + 1).every((command) => users.includes(command));
    return { number: at + 1, run, isUsers, inputs: isUsers ? inputs.get(run) : undefined };
  });
}

export async function sourceFor(context: StepContext, steps: Step[], wanted: string): Promise<Source> {
  const { repository, spec } = context;
  const own = await ownCommitOf(context);
  const [wantedTree, ownTree] = await Promise.all([treeOf(repository, wanted), treeOf(repository, own)]);
  const names = await installNames(context, steps, wantedTree);
  const sources = [ownTree, ...(spec.trustedTrees ?? [])].map(async (tree): Promise<Source> => {
    const itsNames = await installNames(context, steps, tree);
    const installs = new Map([...names].filter(([step, name]) => itsNames.get(step) === name));
    return { tree, isSame: tree === wantedTree, isByOwnersWord: tree !== ownTree, installs };
  });
  const rank = ({ isSame, installs }: Source): number => (isSame ? steps.length + 1 : installs.size);
  return (await Promise.all(sources)).reduce((best, source) => (rank(source) > rank(best) ? source : best));
}

/** Throws for inputs that name no file, since their install would never be made again. */
export async function requireInputs(context: StepContext, steps: Step[], tree: string): Promise<void> {
  for (const { run, inputs } of steps) {
    if (!inputs?.length || (await entriesAt(context, tree, inputs)).length) continue;
    const fix = 'Correct them in improve.json, or commit those files.';
    throw new Error(`No committed file matches the inputs of the setup command \`${run}\`: ${listOf(inputs)}. ${fix}`);
  }
}

/** A step's result also depends on the steps before it. */
async function installNames(context: StepContext, steps: Step[], tree: string): Promise<Map<Step, string>> {
  const names = new Map<Step, string>();
  let name = sha256(JSON.stringify([context.spec.launcher, context.env.PATH]));
  for (const step of steps) {
    const entries = step.inputs ? await entriesAt(context, tree, step.inputs) : [];
    name = sha256(JSON.stringify([name, step.run, entries]));
    if (step.inputs) names.set(step, name);
  }
  return names;
}

/** Each with its mode and its content's id. */
function entriesAt({ repository }: StepContext, tree: string, inputs: string[]): Promise<string[]> {
  return listings([repository.commonDir, tree, inputs], async () => {
    const patterns = compilePatterns(inputs);
    const listed = await git({ ...repository, signal: undefined }, ['ls-tree', '-r', '-z', objectId(tree)]);
    const isInput = (path: string): boolean => patterns.some((pattern) => matches(pattern, path));
    return fields(listed).filter((entry) => isInput(entry.slice(entry.indexOf('\t') + 1)));
  });
}
