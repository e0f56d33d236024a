import type { Env } from '../../base/programs.js';
import type { Lane, Model } from '../../model/options.js';
import type { CatalogueEntry } from '../../system/agents/agent-cli.js';
import { AGENT } from '../../system/agents/index.js';
import type { Settings } from '../../system/store/settings.js';

export interface ProposedModels {
  lanes?: Partial<Record<Lane, Model>>;
  critic?: Model;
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

async function catalogueFor(env: Env): Promise<CatalogueEntry[]> {
  return AGENT.models({ program: AGENT.locate(env), launcher: [], cwd: '/', env });
}
