/** What Improve understood of a plan. Plain data, so that a run can keep it as JSON. */
export interface Plan {
  /** The number as its file name spells it ("012"); for an unnumbered plan, the file name without ".md". */
  id: string;
  title: string;
  format: 'numbered' | 'execplan' | 'proposed' | 'task' | ToolFormat;
  /** 0 for P0, the most urgent. */
  priority: number | null;
  /** As written, in lower case. Whether such a lane exists is for the settings to say. */
  lane: string | null;
  /** The commit that the plan was written against, perhaps abbreviated. */
  plannedAt: string | null;
  /** Plans whose work this one builds on. */
  dependsOn: string[];
  /** Soft dependencies: they decide order and nothing else. */
  runsAfter: string[];
  /** Whether it says anything of its dependencies, if only "none". If not, the index speaks for it. */
  statesDependencies: boolean;
  /** The package that it was written for, if not the repository's root. Its paths and commands here are from the root. */
  folder?: string;
  /** The boxes of another tool's plan, which its executor ticks. Only such a plan has this field. */
  tasks?: Task[];
  /** What `--parts` runs one by one. */
  parts?: Part[];
  /** Set if this is one part of a plan. `text` is what the plan says of this part. */
  partOf?: { id: string; title: string; number: number; count: number; text: string };
  scope: Scope;
  /** The commands of the Install row. */
  setup: string[];
  steps: string[];
  gates: Gate[];
  /** Done criteria that code cannot judge. They go to the advisor pass. */
  deferred: Deferred[];
  /** Done criteria that need no gate of their own. */
  covered: Covered[];
  stopConditions: string[];
  environment: Environment;
  /** Repository paths that the plan speaks of as already existing. */
  citedPaths: CitedPath[];
  /** Every path that the plan names, other than to rule it out. */
  namedPaths: string[];
  problems: Problem[];
}

/** "task-list" is a folder with a `tasks.md` that no known tool wrote. */
export type ToolFormat = 'openspec' | 'spec-kit' | 'kiro' | 'task-list' | 'superpowers' | 'gsd';

export interface Task {
  text: string;
  line: number;
  isTicked: boolean;
  /** Whether the plan is done without it: it is marked so, or only asks for a commit. */
  isOptional: boolean;
}

/** A top-level group, phase or task. */
export interface Part extends Pick<Plan, 'title' | 'gates' | 'deferred'> {
  tasks: Task[];
  /** The ranges of the plan's lines that it consists of. */
  lines: Lines[];
}

/** From `first` up to `end`, which is not part of it. */
export interface Lines {
  first: number;
  end: number;
}

/** One of the other Markdown files in a plan's folder. */
export interface PlanDocument {
  path: string;
  text: string;
}

export interface Scope {
  /** Patterns as written. `out` has only paths that are excluded whole. */
  in: string[];
  out: string[];
  /** Files of `out` that a step works on, and whose exclusion has more words. Those may be an exception. */
  doubtful?: string[];
  /** The full paths that short forms in `in` stand for: `Toast.tsx` after `src/ui/Modal.tsx`. */
  implied: string[];
  /** Whether words such as "and its tests" allow more than the patterns say. */
  partlyProse: boolean;
}

export interface CitedPath {
  path: string;
  line: number;
}

export interface Gate {
  /** A line for `bash -c`. */
  command: string;
  /** Where it runs, if not at the root of the checkout. */
  cwd?: string;
  expect: Expectation;
  /** Where the plan asks for it; null for a gate from the configuration. */
  line: number | null;
  /** Whether a block or a setting states it. Otherwise it was inferred from prose. */
  declared?: boolean;
}

export type Expectation =
  | { kind: 'succeeds' }
  /** With that exit code, or with any but 0. */
  | { kind: 'fails'; code: number | null }
  /** A search finds no match, or another command succeeds in silence. */
  | { kind: 'nothing' }
  | { kind: 'prints'; text: string }
  /** How many lines it prints: a search's matches. */
  | ({ kind: 'lines' } & Range)
  /** The number that it prints, as `grep -c` and `wc -l` do. */
  | ({ kind: 'count' } & Range);

/** Both ends belong to it. */
export interface Range {
  min: number;
  max: number | null;
}

/** How a gate's command ended. */
export interface GateOutput {
  /** Null if it was killed or ran out of time. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** The newlines in all of stdout, also in the part that was cut. */
  stdoutLines: number;
  /** Whether the middle of stdout was cut for its size. */
  truncated: boolean;
}

export interface Deferred {
  text: string;
  /** Why it is not a gate. */
  why: string;
  line: number;
}

export interface Covered {
  text: string;
  /** What sees to it, such as "the scope check". */
  by: string;
  line: number;
}

export interface Environment {
  launcher: string[];
  probes: { argv: string[]; timeoutSeconds: number }[];
  cacheScope: 'execution' | 'worktree';
}

export interface Problem {
  severity: 'error' | 'warning';
  line: number | null;
  message: string;
}
