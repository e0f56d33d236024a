// What a gate runs in the end: its own calls, and those of the package scripts, recipes and shell scripts that it names.

import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import type { Gate } from '../types.js';
import { callsByFolder } from './gate.js';
import type { Call } from './shell.js';
import { substitutedCalls } from './shell.js';

const MAX_DEPTH = 4;
const INTERPRETERS = /^(?:node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|lua|Rscript|pwsh)$/;
const SHELLS = /^(?:sh|bash|dash|zsh|source|\.)$/;
const PACKAGE_RUNNERS = /^(?:npm|pnpm|yarn|bun|npm-run-all|run-s|run-p)$/;
/** These start the command that follows them. */
const WRAPPERS = /^(?:npx|bunx|uv|poetry|pdm|bundle|timeout|exec|command|cross-env|time)$/;
/** With one of these, an interpreter runs no file that it is given. */
const RUNS_NO_FILE = /^(?:-[cemnp]|--check|--eval|--print)$/;
const RECIPE_FILES: Record<string, string[]> = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
};

const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export interface Reach {
  calls: Call[];
  /** The scripts that are run by name, from the repository's root. */
  files: Set<string>;
  /** The names of the package scripts that are run. */
  packageScripts: Set<string>;
}

type ReadFile = (path: string) => Promise<string | null>;

export async function reachOf(gates: Gate[], read: ReadFile): Promise<Reach> {
  const reach: Reach = { calls: [], files: new Set(), packageScripts: new Set() };
  const seen = new Set<string>();

  async function follow(command: string, cwd: string, depth: number): Promise<void> {
    const key = `${cwd}\0${command}`;
    if (depth > MAX_DEPTH || seen.has(key)) return;
    seen.add(key);
    const own = callsByFolder({ command, cwd, expect: { kind: 'succeeds' }, line: null });
    for (const call of [...own, ...substitutedCalls(command).map((one) => ({ ...one, folder: cwd }))]) {
      reach.calls.push(call);
      for (const next of await linesBehind(call, call.folder)) await follow(next, call.folder, depth + 1);
    }
  }

  async function linesBehind(call: Call, folder: string): Promise<string[]> {
    const textOf = async (name: string): Promise<string> => (await read(posix.join(folder, name))) ?? '';
    const { program, args } = unwrapped(call);
    const lines: string[] = [];
    if (PACKAGE_RUNNERS.test(program)) {
      const scripts = packageScriptsIn(await textOf('package.json'));
      const names = args.map((arg) => (arg === 't' ? 'test' : arg)).flatMap((arg) => [`pre${arg}`, arg, `post${arg}`]);
      for (const name of names.filter((one) => Object.hasOwn(scripts, one))) {
        reach.packageScripts.add(name);
        lines.push(scripts[name] as string);
      }
    }
    for (const name of Object.hasOwn(RECIPE_FILES, program) ? (RECIPE_FILES[program] ?? []) : []) {
      lines.push(...recipesIn(await textOf(name), args));
    }
    const file = fileRunBy(program, args);
    if (file) reach.files.add(posix.join(folder, file));
    if (file && (SHELLS.test(program) || (/(?:^|\/)[^.]+(?:\.(?:ba)?sh)?$/.test(program) && program === file)))
      lines.push(await textOf(file));
    return lines;
  }

  for (const { command, cwd = '' } of gates) await follow(command, cwd, 0);
  return reach;
}

export function packageScriptsIn(manifest: string): Record<string, string> {
  return manifestSchema.safeParse(parse(manifest)).data?.scripts ?? {};
}

function unwrapped({ program, args }: Pick<Call, 'program' | 'args'>): Pick<Call, 'program' | 'args'> {
  if (!WRAPPERS.test(program)) return { program, args };
  const at = args.findIndex((arg) => !/^(?:-|\d|\w+=|(?:run|exec)$)/.test(arg));
  return unwrapped({ program: args[at] ?? '', args: args.slice(at + 1) });
}

function fileRunBy(program: string, args: string[]): string | undefined {
  const name = posix.basename(program);
  if (!INTERPRETERS.test(name) && !SHELLS.test(name)) return /^[^/$].*\/|\.py$/.test(program) ? program : undefined;
  const at = args.findIndex(
    (arg, index) => !/^-|^run$/.test(arg) && !/^(?:-r|--require|--import)$/.test(args[index - 1] ?? ''),
  );
  const runsNoFile = (arg: string): boolean => (SHELLS.test(name) ? /^-\w*[cn]$/ : RUNS_NO_FILE).test(arg);
  return args.slice(0, at).some(runsNoFile) ? undefined : args[at];
}

/** The commands of these targets and of their prerequisites. With none named, of the first. */
function recipesIn(text: string, args: string[]): string[] {
  const rules = Array.from(text.matchAll(/^(\w[\w./-]*)[^:=\n]*:(?!=)(.*)\n((?:[ \t]+.*\n?)*)/gm));
  const named = args.filter((arg) => !/^-|=/.test(arg));
  const wanted = new Set(named.length ? named : [rules[0]?.[1]]);
  const lines: string[] = [];
  for (const target of wanted) {
    for (const [, , prerequisites = '', recipe = ''] of rules.filter(([, name]) => name === target)) {
      for (const other of prerequisites.trim().split(/\s+/)) wanted.add(other);
      lines.push(...recipe.split('\n').map((line) => line.replace(/^[\s@-]+/, '').replaceAll('$$', '$')));
    }
  }
  return lines.filter(Boolean);
}
