import type { Client } from '@temporalio/client';
import type { Env } from '../base/programs.js';
import type { Home } from '../system/store/home.js';

/** Who is calling, from where. Every operation of the library takes this first. */
export interface Caller {
  home: Home;
  env: Env;
  cwd: string;
  /** News of slow, one-time work, such as fetching Temporal. */
  say: (news: string) => void;
  /** Made on first use, since much needs no server. */
  temporal?: Promise<Temporal>;
}

export interface Temporal {
  client: Client;
  address: string;
  namespace: string;
  taskQueue: string;
  ui: string | null;
}

/** Binds an operation to the caller's context, and loads its module on first use. */
export type Lazy = <Args extends unknown[], Result>(
  load: () => Promise<(caller: Caller, ...args: Args) => Promise<Result>>,
) => (...args: Args) => Promise<Result>;
