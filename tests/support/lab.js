import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { connect } from '../../dist/src/client/index.js';
import { startScriptedModel } from '../../dist/src/features/demo/scripted-model.js';
import { saveHistoriesIfAsked } from './histories.js';
import { approves, FIX, PLAN, planText, works } from './plays.js';
import { cleanEnv, PROJECT, removeFolder, scratchFolder } from './scratch.js';

export const BIN = join(PROJECT, 'dist/src/cli/improve.js');

/**
 * One user: a repository with one bug, a Codex home, and a scripted model behind the real Codex CLI.
 *
 * `roles` maps a role ("executor", "advisor", "critic", "plan critic"…) to a function from its turn to a play; by
 * default the executor fixes the bug and everyone else approves. Labs share one server, since a run carries its
 * caller's environment. One that kills or stops the server asks for its `ownHome`.
 */
export async function openLab(
  t,
  { roles = {}, ownHome = false, home = 'home', folder = 'repo', codexConfig = '', latencyMs, env: extraEnv } = {},
) {
  const root = scratchFolder();
  const repo = join(root, folder);
  const sharedHome = ownHome ? undefined : process.env.IMPROVE_TEST_HOME;
  const defaultPlay = ({ role }) => (role === 'executor' ? works(FIX) : approves());
  const model = await startScriptedModel((turn) => (roles[turn.role] ?? defaultPlay)(turn), latencyMs);
  const env = {
    ...cleanEnv(),
    IMPROVE_HOME: sharedHome ?? join(root, home),
    CODEX_HOME: join(root, 'codex'),
    GIT_CONFIG_GLOBAL: join(root, 'gitconfig'),
    XDG_CONFIG_HOME: join(root, 'config'),
    // Niced jobs would starve beside other tests.
    CODEX_NICE: '0',
    ...extraEnv,
  };
  const improve = connect({ env, cwd: repo });

  const lab = {
    root,
    repo,
    env,
    model,
    /** The library. It is quicker than `cli`, so tests that are not about the terminal use it. */
    improve,
    turns: (role) => model.turns.filter((turn) => !role || turn.role === role),
    /** The keys of a run's jobs, in alphabetical order. */
    jobKeys: async ({ id }) => (await improve.logs(id)).map(({ key }) => key).sort(),
    read: (path) => readFileSync(resolve(repo, path), 'utf8'),
    write(path, content, mode) {
      const file = resolve(repo, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode });
      return file;
    },
    git: (...args) => execFileSync('git', args, { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' }).trim(),
    commit(message = 'More') {
      lab.git('add', '-A');
      lab.git('commit', '-qm', message);
      return lab.git('rev-parse', 'HEAD');
    },
    plan: (options = {}) => lab.write(`plans/${options.id ?? '001'}-task.md`, planText(options)),
    config: (settings) => lab.write('improve.json', JSON.stringify(settings)),
    /** Runs the command as a user would. `json` is set if stdout is JSON. */
    async cli(args, options = {}) {
      const settings = { cwd: repo, extendEnv: false, reject: false, stdin: 'ignore', timeout: 180_000, ...options };
      const { exitCode, stdout, stderr } = await execa(process.execPath, [options.bin ?? BIN, ...args], {
        ...settings,
        env: { ...env, ...options.env },
      });
      return { code: exitCode, stdout, stderr, json: /^(\{|\[[[{\]])/.test(stdout) ? JSON.parse(stdout) : undefined };
    },
    /** Executes, by default plan 001, until it waits or ends. */
    run: async (request = {}) => lab.settle(await improve.execute({ plans: [PLAN], ...request })),
    move: async (run, name, options) => lab.settle(await improve.move(run.id, name, options)),
    settle: ({ id, revision }) => improve.follow(id, { from: revision, signal: AbortSignal.timeout(180_000) }),
  };

  t.after(async () => {
    if (sharedHome) {
      const open = (await improve.list()).filter(
        ({ repository, phase }) => repository.startsWith(root) && phase !== 'finished',
      );
      await Promise.allSettled(open.map(({ id }) => improve.cancel(id)));
    } else {
      await saveHistoriesIfAsked(env.IMPROVE_HOME);
      await improve.down({ force: true });
    }
    await improve.close();
    model.close();
    removeFolder(root);
  });

  lab.write(env.GIT_CONFIG_GLOBAL, '[user]\n\tname = Test\n\temail = test@example.invalid\n');
  lab.write(
    join(env.CODEX_HOME, 'config.toml'),
    model.codexConfig + (typeof codexConfig === 'function' ? codexConfig(lab) : codexConfig),
  );
  lab.write('src/double.js', 'exports.double = (n) => n + 2;\n');
  lab.write('check.js', "require('node:assert').equal(require('./src/double.js').double(5), 10);\n");
  lab.write('.gitignore', 'node_modules/\n*.local.js\n.env\n');
  lab.git('init', '-q', '-b', 'trunk');
  lab.commit('Start');
  return lab;
}

/** Asserts these fields of a status, and shows all of it if one differs. */
export function assertFields(actual, expected) {
  const found = Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]]));
  assert.deepEqual(
    found,
    expected,
    `Expected ${JSON.stringify(expected)} in ${JSON.stringify({ ...actual, timeline: undefined })?.slice(0, 5000)}`,
  );
  return actual;
}

/** A run's warnings, without the one about the default models. */
export function troubles({ warnings }) {
  return warnings.filter((warning) => !warning.includes('marks as legacy'));
}

export async function eventually(what, probe, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`Gave up waiting for ${what}.`);
}

/** Holds a scripted turn open until the test calls `release`. */
export function latch() {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  return { released, release };
}

/** Whether any process has this text in its command line. */
export function processExists(text) {
  return execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8', maxBuffer: 1 << 26 }).includes(text);
}
