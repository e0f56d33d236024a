// A plan in a package of a monorepo, such as `services/api/plans/001.md`, may be written as if that were the root.

import { posix } from 'node:path';
import { commandLineOf } from './gates/gate.js';
import { barePath, foldersAbove, isPlanIndex } from './paths.js';
import { compilePatterns } from './patterns.js';
import type { Gate, Plan } from './types.js';

type Exists = (path: string) => boolean;

/** The plan with its paths and commands as seen from the root, if its scope resolves in a folder above it and not there. */
export function placeInPackage(plan: Plan, path: string, exists: Exists): Plan {
  const folder = foldersAbove(path)
    .slice(1, -1)
    .find((above) => fitsBetter(plan, above, exists));
  if (!folder) return plan;

  const fromRoot = (written: string): string =>
    barePath(written).startsWith(folder)
      ? written
      : folder + written.replace(/^\.\//, '').replace(/^(?=[^/]*\*[^/]*$)/, '**/');
  const cwd = folder.slice(0, -1);
  const moved = (gate: Gate): Gate => {
    const namesTheFolder = ` ${commandLineOf(gate)} `
      .split(/[\s'"=]+(?:\.\/)?/)
      .some((word) => `${word}/`.startsWith(folder));
    return namesTheFolder ? gate : { ...gate, cwd: posix.join(cwd, gate.cwd ?? '') };
  };
  const { scope } = plan;
  return {
    ...plan,
    folder: cwd,
    scope: { ...scope, in: scope.in.map(fromRoot), out: scope.out.map(fromRoot), implied: scope.implied.map(fromRoot) },
    namedPaths: plan.namedPaths.map(fromRoot),
    setup: plan.setup.map((command) => commandLineOf(moved({ command, expect: { kind: 'succeeds' }, line: null }))),
    gates: plan.gates.map(moved),
  };
}

/** A file may be new, so each side is judged by how much of the path it has. */
function fitsBetter({ scope }: Plan, folder: string, exists: Exists): boolean {
  const paths = compilePatterns(scope.in.filter((entry) => !isPlanIndex(entry))).map(({ prefix }) => prefix);
  const depthIn = (above: string, path: string): number =>
    foldersAbove(`${path}/`).filter((part) => part && exists(posix.join(above, part).replace(/\/$/, ''))).length;
  const leads = paths.map((path) => depthIn(folder, path) - depthIn('', path));
  return leads.some((lead) => lead > 0) && leads.every((lead) => lead >= 0);
}
