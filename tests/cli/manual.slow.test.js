import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { CATALOGUE } from '../../dist/src/cli/catalogue/index.js';
import { nameOf } from '../../dist/src/cli/command.js';
import { BIN, openLab } from '../support/lab.js';
import { works } from '../support/plays.js';
import { PROJECT } from '../support/scratch.js';

const PAGES = ['README.md', 'CHANGELOG.md', ...readdirSync(join(PROJECT, 'docs')).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith('.md'),
);
const read = (page) => readFileSync(join(PROJECT, page), 'utf8');
const matches = (page, pattern) => Array.from(read(page).matchAll(pattern), ([, ...groups]) => groups);

test('"Your first plan" works as it is written', async (t) => {
  const work = works(
    `sed -i.bak 's/{name}/{name.trim() || "stranger"}/' greet.js && rm greet.js.bak`,
    `echo "import { greet } from './greet.js'; if (greet(' ') !== 'Hello, stranger!') throw 1;" > greet.test.js`,
  );
  const lab = await openLab(t, { roles: { executor: () => work } });
  const program = lab.write(
    join(lab.root, 'bin/improve'),
    `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
    0o755,
  );
  const script = matches('docs/first-plan.md', /```(sh|md)\n(.*?)```/gs).map(([language, text]) =>
    language === 'sh' ? text : `cat > plans/001-blank-names.md <<'PLAN'\n${text}PLAN\n`,
  );

  const env = { ...lab.env, PATH: dirname(program) + delimiter + lab.env.PATH };
  const { stdout } = await execa('bash', ['-ec', script.join('')], { cwd: lab.root, env, extendEnv: false });

  assert.equal(stdout.match(/^ {2}gate /gm).length, 2, 'the configured suite is the same gate as the first criterion');
  assert.match(stdout, /deferred +Other names/);
  assert.match(stdout, /gates notice.*landed as.*Removed:/s);
  assert.match(lab.git('-C', '../greeter', 'show', 'HEAD:greet.js'), /stranger/);
  assert.equal(lab.turns().length, 3);
});

test('every link of the manual leads to a file and a heading, and every page is in the README', () => {
  const anchorsOf = (page) =>
    matches(page, /^#+ (.*)/gm).map(([title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    matches(page, /\]\((?!https:)([^)#]*)#?([^)]*)\)/g).flatMap(([path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const leads = existsSync(join(PROJECT, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return leads ? [] : `${page}: ${path}#${anchor}`;
    }),
  );

  assert.deepEqual(broken, []);
  assert.deepEqual(
    PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`)),
    [],
  );
});

test('every command, flag and source file that the manual names exists', () => {
  const commands = new Map(Object.values(CATALOGUE).flatMap((specs) => specs.map((spec) => [nameOf(spec), spec])));
  const unknown = PAGES.flatMap((page) =>
    matches(page, /(?:^|`|\$\()improve ([a-z-]+)([^`#|\n]*)/gm).flatMap(([name, rest]) => {
      const known = ['--json', ...(commands.get(name)?.options ?? []).flatMap(({ flags }) => flags.split(/,? /))];
      const fits = commands.has(name) && (rest.match(/--[a-z-]+/g) ?? []).every((flag) => known.includes(flag));
      return fits ? [] : `${page}: improve ${name}${rest}`;
    }),
  );
  const missing = ['docs/architecture.md', 'docs/rules.md']
    .flatMap((page) => matches(page, /`([\w/-]+(?:\.[jt]s|\/))`/g).flat())
    .filter(
      (path) =>
        !['', 'src/features/planning', 'src/features/refine'].some((root) => existsSync(join(PROJECT, root, path))),
    );

  assert.deepEqual([...unknown, ...missing], []);
});

test('the manual has every setting', () => {
  const settings = Object.keys(JSON.parse(read('improve.schema.json')).properties).filter((key) => key !== '$schema');

  assert.deepEqual(
    settings.filter((key) => !read('docs/configuration.md').includes(`\`${key}\``)),
    [],
  );
});
