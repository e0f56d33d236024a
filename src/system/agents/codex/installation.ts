import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../../base/errors.js';
import { entryAt, listFolder, readIfPresent } from '../../../base/files.js';
import { type Env, findProgram } from '../../../base/programs.js';
import { remembering } from '../../../base/remember.js';
import { askProgram, identityOf } from '../../process/program.js';
import type { CatalogueEntry } from '../agent-cli.js';
import { environmentBehind, type Launch } from '../launch.js';
import { flags, untrusted } from './settings.js';

/** What this Codex would offer an agent if nothing were turned off. */
export interface Inventory {
  home: string;
  /** Those of the unwanted features that this version has. Disabling an unknown one is fatal. */
  unwantedFeatures: string[];
  mcpServers: string[];
}

const UNWANTED_FEATURE = new RegExp(
  `^(${[
    'hooks|plugins|remote_plugin|apps|tool_suggest|skill_mcp_dependency_install',
    'browser_\\w+|in_app_browser|computer_use|image_generation',
    'multi_agent(_v2)?|goals|memories',
    // A snapshot would bring withheld variables back; endless retries would hide an outage.
    'shell_snapshot(_v2)?|unbounded_connection_retries',
  ].join('|')})$`,
);
const inventories = remembering<Inventory>(60_000);
const catalogues = remembering<CatalogueEntry[]>(3_600_000);

export function requireCodex(env: Env): string {
  const program = findProgram('codex', env);
  if (program) return program;
  throw new Refusal('no_codex', 'The Codex CLI is not on PATH. To install it, run: npm install -g @openai/codex');
}

/** Costs two starts of Codex, so the answer serves for a minute unless its config.toml changes. */
export async function takeInventory(codex: Launch): Promise<Inventory> {
  const home = await homeOf(codex);
  const key = [codex.program, codex.launcher, home, entryAt(join(home, 'config.toml'))?.mtimeMs];
  return inventories(key, () => listOffer(codex, home));
}

/** How Codex reaches a model, or null if it has no way to. */
export async function signIn(codex: Launch, { home }: Inventory): Promise<string | null> {
  const { parse } = await import('smol-toml');
  const config = parse(readIfPresent(join(home, 'config.toml'))?.toString() ?? '');
  // `login status` fails for a custom provider that works.
  if (typeof config.model_provider === 'string' && config.model_provider !== 'openai') {
    return `provider "${config.model_provider}"`;
  }
  if (codex.env.CODEX_API_KEY) return 'CODEX_API_KEY';
  return ask(codex, 'login', 'status').then(
    () => 'signed in',
    () => null,
  );
}

/** Whether an exec rule lets a command out of the sandbox. A rule that names no decision allows. */
export function hasAllowRules({ home }: Inventory): boolean {
  return [join(home, 'rules'), '/etc/codex/rules']
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.rules'))
    .flatMap((file) =>
      String(readIfPresent(file))
        .replace(/^\s*#.*$/gm, '')
        .split(/\bprefix_rule\s*\(/)
        .slice(1),
    )
    .some((rule) => !/\bdecision\s*=\s*["'](forbidden|prompt)["']/.test(rule) || /["']allow["']/.test(rule));
}

export function modelCatalogue(codex: Launch): Promise<CatalogueEntry[]> {
  const model = z.object({ slug: z.string(), upgrade: z.object({ model: z.string() }).nullish() });
  return catalogues(identityOf(codex), async () => {
    // Without --bundled it would ask the provider. A launcher may print a greeting first.
    const printed = await ask(codex, 'debug', 'models', '--bundled');
    const { models } = z.object({ models: z.array(model) }).parse(JSON.parse(printed.slice(printed.search(/^\{/m))));
    return models.map(({ slug, upgrade }) => ({ name: slug, successor: upgrade?.model ?? null }));
  });
}

async function listOffer(codex: Launch, home: string): Promise<Inventory> {
  // Plugins and apps bring MCP servers of their own, which are unknown once they are off. `-c` takes any feature name.
  const bare = flags({ 'features.plugins': false, 'features.apps': false, ...untrusted(codex.cwd) });
  const [features, servers] = await Promise.all([
    ask(codex, 'features', 'list'),
    ask(codex, ...bare, 'mcp', 'list', '--json'),
  ]);
  const current = features.split('\n').filter((line) => !/\s(removed|deprecated)\s/.test(line));
  // A launcher may print a greeting first.
  const listing = JSON.parse(servers.slice(servers.search(/^\[\]?$/m)));
  return {
    home,
    unwantedFeatures: current.map((line) => line.replace(/\s.*/, '')).filter((name) => UNWANTED_FEATURE.test(name)),
    mcpServers: z
      .array(z.object({ name: z.string() }))
      .parse(listing)
      .map(({ name }) => name),
  };
}

async function homeOf(codex: Launch): Promise<string> {
  const { CODEX_HOME, HOME = homedir() } = await environmentBehind(codex);
  return CODEX_HOME || join(HOME, '.codex');
}

export function ask(codex: Launch, ...args: string[]): Promise<string> {
  return askProgram('Codex', codex, args);
}
