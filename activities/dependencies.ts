import { Context } from '@temporalio/activity';
import type { Env } from '../src/base/programs.js';
import { loadContext, type Spec, type StepContext } from '../src/engine/context.js';
import type { ServerTraits } from '../src/model/search-attributes.js';
import type { Home } from '../src/system/store/home.js';
import { reportProgress } from './durable.js';

export interface Dependencies {
  home: Home;
  /** The worker's own, for runs that no command started. */
  env: Env;
  server: ServerTraits;
  /** Whether a start or a move counts only with the owner's mark on disk. */
  needsMark: boolean;
  log: (line: string) => void;
}

/** The run that the current activity belongs to. Its id is the workflow's, so no argument can name another. */
export function currentContext<S extends Spec = Spec>({ home, env }: Dependencies): StepContext<S> {
  const { cancellationSignal } = Context.current();
  return loadContext<S>(home, currentId(), { signal: cancellationSignal, report: reportProgress }, env);
}

export function currentId(): string {
  return String(Context.current().info.workflowExecution?.workflowId);
}
