import type { Client } from '@temporalio/client';
import type { Env } from '../base/programs.js';
import type { AgentChoice } from '../model/agent-choice.js';
import type { Home } from '../system/store/home.js';

/** Who is calling, from where. Every operation of the library takes this first. */
export interface Caller {
  home: Home;
  env: Env;
  cwd: string;
  choice: AgentChoice;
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
