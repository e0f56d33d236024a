// Installs what is missing and builds what is stale, so that a fresh clone needs one command.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });
const built = (path) => import(pathToFileURL(`dist/${path}`));

// npm prepares a git dependency with a second install. If that is global too, the two overwrite each other.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === 'true') {
  console.error(
    'npm cannot install this globally from git. Run "npm pack URL", and install the tarball that it makes.',
  );
  process.exit(1);
}

const wanted = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies });
if (wanted.some((name) => !existsSync(`node_modules/${name}/package.json`))) {
  console.error('Installing dependencies…');
  // `npm install --global .` runs this script with npm's global settings, and without dev dependencies.
  const local = ['--global=false', '--location=project', '--prefix=.', '--include=dev', '--include=optional'];
  run('npm', 'ci', ...local, '--ignore-scripts', '--no-audit', '--no-fund');
}

// Claude Code's package has a placeholder for a program until its install script has run, and npm skips those.
const claude = 'node_modules/@anthropic-ai/claude-code';
if (statSync(`${claude}/bin/claude.exe`).size < 1e6) run(process.execPath, `${claude}/install.cjs`);

const digest = digestOf(['src', 'workflows', 'activities', 'worker', 'scripts'], ['package.json', 'tsconfig.json']);
if (!existsSync('dist/build.json') || JSON.parse(readFileSync('dist/build.json', 'utf8')).digest !== digest) {
  console.error('Building…');
  rmSync('dist', { recursive: true, force: true });
  run('node_modules/.bin/tsc');
  await bundleCommand();
  for (const path of Object.values(manifest.bin)) chmodSync(path, 0o755);
  await bundleWorkflows();
  await writeConfigSchema();
  writeFileSync('dist/build.json', JSON.stringify({ version: manifest.version, digest }));
}

function digestOf(folders, files) {
  const hash = createHash('sha256');
  const inFolders = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  );
  for (const path of [...inFolders, ...files].sort()) {
    if (statSync(path).isFile()) hash.update(`${path}\0`).update(readFileSync(path));
  }
  return hash.digest('hex').slice(0, 16);
}

/** Loading 150 small modules would be a third of a command's start. The chunks stay as lazy as the imports are. */
async function bundleCommand() {
  const { build } = await import('esbuild');
  // These are over a hundred modules more.
  const inlined = ['zod', 'markdown-it', 'unbash', 'jsonc-parser'];
  const { metafile } = await build({
    entryPoints: Object.values(manifest.bin),
    outdir: 'dist/src/cli',
    external: Object.keys(manifest.dependencies).filter((name) => !inlined.includes(name)),
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    chunkNames: 'chunk-[hash]',
    ...{ bundle: true, splitting: true, allowOverwrite: true, metafile: true, platform: 'node', format: 'esm' },
  });
  const folders = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/[^/]+/.exec(path) ?? []);
  const licences = [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `# ${basename(folder)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
  });
  writeFileSync('dist/src/cli/LICENSES', licences.join('\n'));
}

/** Ahead of time, because bundling would add seconds to every start of a worker. */
async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: `${process.cwd()}/dist/workflows/index.js`,
    logger: new DefaultLogger('ERROR'),
    // Module names, comments and the source map would otherwise hold the paths of the machine that built it.
    webpackConfigHook: (config) => ({
      ...config,
      devtool: 'inline-nosources-source-map',
      optimization: { ...config.optimization, moduleIds: 'deterministic' },
      output: { ...config.output, pathinfo: false, devtoolModuleFilenameTemplate: portableName },
    }),
  });
  writeFileSync('dist/worker/workflows.js', code);
}

function portableName({ absoluteResourcePath: path }) {
  return `/durable-improve/${path.replace(/^.*?\/(?=node_modules\/)/, '').replace(`${process.cwd()}/`, '')}`;
}

async function writeConfigSchema() {
  const [{ z }, { configSchema }] = await Promise.all([import('zod'), built('src/system/store/config.js')]);
  writeFileSync('improve.schema.json', `${JSON.stringify(z.toJSONSchema(configSchema), null, 2)}\n`);
}
