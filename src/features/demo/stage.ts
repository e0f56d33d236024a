import { cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { loopbackWithoutProxy } from '../../base/environment.js';
import { makeFolder, readJson, writeAtomically, writeJson } from '../../base/files.js';
import { newId } from '../../base/ids.js';
import { packagePath } from '../../base/package.js';
import type { Env } from '../../base/programs.js';
import { currentModels } from '../../engine/current-models.js';
import type { AgentChoice } from '../../model/agent-choice.js';
import { CONFINEMENT } from '../../system/agents/index.js';
import { createRepository } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { resolveSettings } from '../../system/store/settings.js';
import { auditScript } from './audit-script.js';
import { demoScript } from './script.js';
import { startScriptedModel } from './scripted-model.js';

/** Slow enough to watch. */
const REPLY_MS = 500;

export interface Stage {
  repository: string;
  env: Env;
  choice: AgentChoice;
  close: () => void;
}

/** A fresh copy of the example repository and, unless `live`, a Codex home that leads to the scripted model. */
export async function setStage(home: Home, callerEnv: Env, { live = false, audit = false }): Promise<Stage> {
  // A clone of Improve has Codex among its development dependencies.
  const PATH = [callerEnv.PATH, packagePath('node_modules/.bin')].join(delimiter);
  const env = { ...callerEnv, PATH };
  // The scripted model speaks only to Codex, and another agent would spend real tokens.
  const choice = live ? {} : { agent: 'codex', criticAgent: 'codex' };
  CONFINEMENT.locate(env);
  const folder = makeFolder(home.path('demos', newId('demo')));
  const repository = join(folder, 'bill-splitter');
  cpSync(packagePath('examples/demo/repository'), repository, { recursive: true });
  const config = join(repository, 'improve.json');
  const models = await currentModels(resolveSettings(repository, env, choice), env);
  writeJson(config, { ...readJson<object>(config), ...models });
  await createRepository(repository, env);
  if (live) return { repository, env, choice, close: () => {} };

  const model = await startScriptedModel(audit ? auditScript : demoScript, REPLY_MS);
  writeAtomically(join(folder, 'codex', 'config.toml'), model.codexConfig);
  // Codex will not live under the temporary folder, so that is moved out of its way.
  const scripted = { CODEX_HOME: join(folder, 'codex'), TMPDIR: makeFolder(join(folder, 'tmp')) };
  return { repository, env: { ...env, ...loopbackWithoutProxy(env), ...scripted }, choice, close: model.close };
}
