import type { Env } from '../base/programs.js';
import { LANES, type Lane, type Model } from '../model/options.js';
import type { AgentCli, CatalogueEntry } from '../system/agents/agent-cli.js';
import { AGENTS } from '../system/agents/index.js';
import type { Launch } from '../system/agents/launch.js';
import type { Settings } from '../system/store/settings.js';

export interface ProposedModels {
  lanes?: Partial<Record<Lane, Partial<Model>>>;
  critic?: Partial<Model>;
}

/** Settings that put its successor in the place of each model that is marked as legacy. */
export async function currentModels({ lanes, critic }: Settings, env: Env): Promise<ProposedModels> {
  const catalogue = await catalogueFor(env).catch(() => []);
  const replaced = ({ model, effort }: Model): Model | undefined => {
    const successor = catalogue.find(({ name }) => name === model)?.successor;
    return successor ? { model: successor, effort } : undefined;
  };
  const newLanes = Object.entries(lanes).flatMap(([lane, model]) => (replaced(model) ? [[lane, replaced(model)]] : []));
  return {
    ...(newLanes.length > 0 && { lanes: Object.fromEntries(newLanes) }),
    ...(replaced(critic) && { critic: replaced(critic) }),
  };
}

/** With two agents at hand, one writes and the other judges. Settings that name an agent already are left to that. */
export async function proposeAgents(settings: Settings, env: Env): Promise<ProposedModels> {
  const isAtHand = async (agent: AgentCli): Promise<boolean> => {
    const launch = launchFor(agent, env);
    return !!(await Promise.all([agent.signIn(launch), agent.version(launch)]))[0];
  };
  const [current, hasCodex, hasClaude] = await Promise.all([
    currentModels(settings, env),
    ...[AGENTS.codex, AGENTS.claude].map((agent) => isAtHand(agent).catch(() => false)),
  ]);
  if (!hasClaude || [settings.critic, ...Object.values(settings.lanes)].some(({ agent }) => agent)) return current;
  const claude = { agent: 'claude' } as const;
  return {
    ...current,
    critic: claude,
    ...(!hasCodex && { lanes: Object.fromEntries(LANES.map((lane) => [lane, claude])) }),
  };
}

async function catalogueFor(env: Env): Promise<CatalogueEntry[]> {
  return AGENTS.codex.models(launchFor(AGENTS.codex, env));
}

function launchFor(agent: AgentCli, env: Env): Launch {
  return { program: agent.locate(env), launcher: [], cwd: '/', env };
}
