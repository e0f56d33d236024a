import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { listFolder, readIfPresent } from '../../base/files.js';
import { toolchainsToInstall } from '../../system/backlog/lockfiles.js';

export interface Proposal<Entry = string> {
  setup: Entry[];
  gates: string[];
}

const CHECK_SCRIPTS = ['typecheck', 'type-check', 'lint', 'test'];
/** Else each pass compiles the standard library again. Go's cache goes by content, so it hides no change. */
const WARM_GO_CACHE = 'go list -e -export -deps -test ./... > /dev/null';
/** These would fetch packages as their gates run, but only what setup fetches is kept for the next run. */
const SELF_FETCHING = new Map<string, Proposal>([
  ['Cargo.toml', { setup: ['cargo fetch'], gates: ['cargo test'] }],
  ['go.mod', { setup: [`go mod download && ${WARM_GO_CACHE}`], gates: ['go vet ./...', 'go test ./...'] }],
]);
/** The narrowest first. */
const TEST_DEPENDENCIES = ['test', 'tests', 'testing', 'dev'];
const MAKE_VENV = 'python3 -m venv .venv';
/** Most Pythons come with a pip that has no `--group`. */
const PIP_WITH_GROUPS = ".venv/bin/pip install 'pip>=25.1'";
const pyprojectSchema = z.object({
  project: z.object({ 'optional-dependencies': z.object({}).loose().optional() }).optional(),
  'dependency-groups': z.object({}).loose().default({}),
});
const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  dependencies: z.object({}).loose().default({}),
  devDependencies: z.object({}).loose().default({}),
  workspaces: z.unknown().optional(),
});

/** A first configuration, from the files at the repository's root. It is a proposal: a run never infers a toolchain. */
export async function proposeConfig(root: string): Promise<{ config: Proposal; build: string | null }> {
  const names = listFolder(root);
  const read = (name: string): string =>
    names.includes(name) ? new TextDecoder().decode(readIfPresent(join(root, name)) ?? undefined) : '';
  const installs = (await toolchainsToInstall(names, read)).map(({ install }) => install);
  const node = forNode(read('package.json'), installs, names);
  const proposals = [
    { setup: installs, gates: [] },
    node,
    forPython(names, read),
    forJava(names),
    ...names.flatMap((name) => SELF_FETCHING.get(name) ?? []),
  ];
  const gates = proposals.flatMap((proposal) => proposal.gates);
  const fallback = /^test\s*:/m.test(read('Makefile')) ? ['make test'] : [];
  const setup = [...new Set(proposals.flatMap((proposal) => proposal.setup))];
  return { config: { setup, gates: gates.length ? gates : fallback }, build: node.build };
}

function forNode(text: string, installs: string[], names: string[]): Proposal & { build: string | null } {
  const { scripts, dependencies, devDependencies, workspaces } = parseManifest(text);
  const manager = installs.map((install) => /^(pnpm|yarn|bun|npm) /.exec(install)?.[1]).find(Boolean);
  const hasPackages = Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  const isCheck = (name: string): boolean =>
    !!scripts[name] && !/--(fix|write|watch)\b|no test specified/.test(scripts[name]);
  const isWorkspace = !!workspaces || names.includes('pnpm-workspace.yaml');
  const buildAll = { npm: 'npm run build --workspaces --if-present', pnpm: 'pnpm --recursive run build' }[
    manager ?? 'npm'
  ];
  return {
    build: scripts.build ? `${manager ?? 'npm'} run build` : (isWorkspace && buildAll) || null,
    setup: !manager && hasPackages ? ['npm install --no-package-lock'] : [],
    gates: CHECK_SCRIPTS.filter(isCheck).map((name) => scriptCommand(manager ?? 'npm', name)),
  };
}

/** Spelled as plans spell it, so that the suite does not run twice. `bun test` is Bun's own runner, not the script. */
function scriptCommand(manager: string, script: string): string {
  return script === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${script}`;
}

function parseManifest(text: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    return manifestSchema.parse({});
  }
}

function forPython(names: string[], read: (name: string) => string): Proposal {
  const requirements = names.filter((name) => /^requirements([-_](dev|test))?\.txt$/.test(name));
  const sources = ['pyproject.toml', 'setup.py', 'setup.cfg', ...requirements].filter((name) => names.includes(name));
  if (!sources.length) return { setup: [], gates: [] };
  const usesPytest =
    names.includes('pytest.ini') || [...sources, 'tox.ini'].some((name) => read(name).includes('pytest'));
  const tests = usesPytest ? 'python -m pytest' : 'python -m unittest';

  if (names.includes('uv.lock')) return { setup: ['uv sync --frozen'], gates: [`uv run ${tests}`] };
  const runner = { 'poetry.lock': 'poetry', 'pdm.lock': 'pdm', 'Pipfile.lock': 'pipenv' };
  const [, tool] = Object.entries(runner).find(([lockfile]) => names.includes(lockfile)) ?? [];
  if (tool) return { setup: [], gates: [`${tool} run ${tests}`] };
  const { extra, group } = testDependencies(requirements.length ? '' : read('pyproject.toml'));
  const itself = extra ? `-e '.[${extra}]'` : '-e .';
  const packages = requirements.length ? requirements.map((name) => `-r ${name}`) : [itself];
  const wanted = [...packages, ...(group ? [`--group ${group}`] : []), ...(usesPytest ? ['pytest'] : [])];
  return {
    setup: [group ? `${MAKE_VENV} && ${PIP_WITH_GROUPS}` : MAKE_VENV, `.venv/bin/pip install ${wanted.join(' ')}`],
    gates: [`.venv/bin/${tests}`],
  };
}

/** The extra or the dependency group in which a pyproject.toml lists what its tests need. */
function testDependencies(text: string): { extra?: string; group?: string } {
  try {
    const { project, 'dependency-groups': groups } = pyprojectSchema.parse(parseToml(text));
    const extras = project?.['optional-dependencies'] ?? {};
    const name = TEST_DEPENDENCIES.find((one) => one in extras || one in groups);
    return name && name in extras ? { extra: name } : { group: name };
  } catch {
    return {};
  }
}

function forJava(names: string[]): Proposal {
  if (names.includes('pom.xml')) {
    const maven = names.includes('mvnw') ? './mvnw' : 'mvn';
    return { setup: [`${maven} -B test-compile`], gates: [`${maven} -B test`] };
  }
  if (!names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name))) return { setup: [], gates: [] };
  const gradle = names.includes('gradlew') ? './gradlew' : 'gradle';
  return { setup: [], gates: [`${gradle} --no-daemon build`] };
}
