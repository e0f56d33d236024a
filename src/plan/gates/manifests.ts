import { foldersAbove } from '../paths.js';
import { compilePatterns } from '../patterns.js';
import { mayCreate } from '../scope.js';
import type { Gate, Plan } from '../types.js';
import { callsByFolder, commandLineOf } from './gate.js';
import { parseShell } from './shell.js';

/** The file without which each toolchain can do nothing, in its folder or above it. */
const MANIFESTS: Record<string, string[]> = {
  ...Object.fromEntries(['npm', 'pnpm', 'yarn', 'bun'].map((program) => [program, ['package.json']])),
  cargo: ['Cargo.toml'],
  go: ['go.mod', 'go.work'],
  mix: ['mix.exs'],
  mvn: ['pom.xml'],
  composer: ['composer.json'],
  bundle: ['Gemfile'],
  swift: ['Package.swift'],
  poetry: ['pyproject.toml'],
  flutter: ['pubspec.yaml'],
  make: ['Makefile', 'makefile', 'GNUmakefile'],
  just: ['justfile', 'Justfile', '.justfile'],
};
/** These do run without a manifest, and mean the project that has one. */
const RUN_ANYWHERE: Record<string, string[]> = {
  npx: ['package.json'],
  bunx: ['package.json'],
  uv: ['pyproject.toml'],
};
const SAYS_WHERE =
  /^(?:-C|-f|--(?:prefix|dir|directory|cwd|project|manifest-path|package-path|justfile|file|version))\b/;

/** A manifest that one of the gate's programs needs, and that neither the repository has nor the plan creates. */
export function missingManifest(gate: Gate, plan: Plan, files: ReadonlySet<string>): string | null {
  for (const { folder, program, args } of callsByFolder(gate)) {
    const wanted =
      Object.hasOwn(MANIFESTS, program) && !args.some((arg) => SAYS_WHERE.test(arg)) ? MANIFESTS[program] : [];
    const places = foldersAbove(`${folder}/`).flatMap((above) => wanted?.map((name) => above + name) ?? []);
    if (places[0] && !places.some((path) => files.has(path) || mayCreate(plan, path))) return places[0];
  }
  return null;
}

/**
 * The plan with each inferred gate and setup command moved to where its toolchain is, if the root has no such manifest
 * and the scope lies under exactly one. `files` has at least the repository's manifests.
 */
export function placeAtManifests(plan: Plan, files: ReadonlySet<string>): Plan {
  const above = new Set(
    compilePatterns(plan.scope.in).flatMap(({ prefix, isGlob }) => foldersAbove(isGlob ? prefix : `${prefix}/`)),
  );
  const placed = (command: string): string => {
    const calls = parseShell(command) ?? [];
    const names = calls.flatMap(
      ({ program }) => Object.entries({ ...MANIFESTS, ...RUN_ANYWHERE }).find(([tool]) => tool === program)?.[1] ?? [],
    );
    const homes = [...above].filter((folder) => names.some((name) => files.has(folder + name)));
    const [home, other] = homes.filter(
      (folder) => !homes.some((outer) => outer !== folder && folder.startsWith(outer)),
    );
    const saysWhere = calls.some(
      ({ program, args }) =>
        program === 'cd' || args.some((arg) => SAYS_WHERE.test(arg) || `${arg}/`.includes(String(home))),
    );
    const isCreated = names.some((name) => plan.scope.in.includes(name));
    if (!home || other || saysWhere || isCreated) return command;
    return commandLineOf({ command, cwd: home.slice(0, -1), expect: { kind: 'succeeds' }, line: null });
  };
  const gates = plan.gates.map((gate) =>
    gate.declared || gate.cwd ? gate : { ...gate, command: placed(gate.command) },
  );
  return { ...plan, setup: plan.setup.map(placed), gates };
}
