// Regenerates docs/images: runs a small backlog with a scripted model, and photographs the web UI and the report.
// Usage: npm run build && node bench/pictures.js. It needs Chromium, and uses /var/tmp/demo, whose name is in a picture.
import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect } from '../dist/src/client/index.js';
import { startScriptedModel } from '../dist/src/features/demo/scripted-model.js';
import { openBrowser } from '../tests/report/browser.js';
import { approves, objects, planText, works } from '../tests/support/plays.js';
import { cleanEnv, PROJECT, removeFolder, scratchFolder } from '../tests/support/scratch.js';

const PLANS = {
  '001': { title: 'Keep prices in whole cents', file: 'money', code: 'cents = (price) => Math.round(price * 100)' },
  '002': {
    title: 'Round tax once per order',
    file: 'tax',
    needs: '001',
    code: 'tax = (sum, rate) => Math.round(sum * rate)',
  },
  '003': {
    title: 'Cap discounts at the total',
    file: 'discount',
    needs: '001',
    code: 'cap = (off, sum) => Math.min(off, sum)',
  },
  '004': {
    title: 'Show totals on the receipt',
    file: 'receipt',
    needs: '002, 003',
    code: 'total = (sum) => (sum / 100).toFixed(2)',
  },
  '005': { title: 'Cache stock lookups', file: 'stock', code: 'cache = new Map()' },
  '006': { title: 'Warn when stock runs low', file: 'alerts', needs: '005', code: 'isLow = (count) => count < 5' },
  '007': { title: 'Export orders as CSV', file: 'csv', code: "row = (cells) => cells.join(',')" },
};
const STALE = 'Nothing clears the cache after a sale, so an item that has sold out still shows as in stock.';

mkdirSync('/var/tmp/demo');
const [stage, scratch] = [realpathSync('/var/tmp/demo'), scratchFolder()];
const repo = join(stage, 'shop');
const env = {
  ...cleanEnv(),
  IMPROVE_HOME: join(scratch, 'home'),
  CODEX_HOME: join(scratch, 'codex'),
  XDG_CONFIG_HOME: join(scratch, 'config'),
  GIT_CONFIG_GLOBAL: join(scratch, 'gitconfig'),
  CODEX_NICE: '0',
};
const model = await startScriptedModel(play, 700);
const improve = connect({ env, cwd: repo });
try {
  makeShop();
  const batch = await improve.follow((await improve.execute({ jobs: 3 })).id);
  const held = await improve.follow((await improve.execute({ plans: ['003'], again: true, hold: true })).id);
  await photograph(batch, held);
} finally {
  await improve.down({ force: true });
  await improve.close();
  model.close();
  for (const folder of [stage, scratch]) removeFolder(folder);
}

function play({ role, transcript, prompt }) {
  const id = /# Plan (\d+):/.exec(transcript)[1];
  const { file, code } = PLANS[id];
  if (role === 'executor') {
    const fixed = id === '003' && prompt.includes('negative');
    const line = fixed ? 'cap = (off, sum) => Math.max(0, Math.min(off, sum))' : code;
    const done = works(`echo "exports.${line};" > src/${file}.js`);
    return id === '007' ? { ...done, reply: 'I am not sure that this is finished.' } : done;
  }
  if (role !== 'critic') return approves();
  if (id === '005') return objects(STALE, { file: 'src/stock.js', fix: 'Drop the entry when an order is placed.' });
  if (id !== '003' || prompt.includes('Math.max')) return approves();
  return objects('A negative discount raises the total.', {
    file: 'src/discount.js',
    fix: 'Keep it at zero or above.',
  });
}

function makeShop() {
  const write = (path, text) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  write(join(env.IMPROVE_HOME, 'host'), 'laptop');
  write(join(env.CODEX_HOME, 'config.toml'), model.codexConfig);
  write(env.GIT_CONFIG_GLOBAL, '[user]\nname = Demo\nemail = demo@example.invalid\n');
  for (const [id, { title, file, needs }] of Object.entries(PLANS)) {
    const done = [`\`node --check src/${file}.js\` exits 0`, '`node test.js` exits 0', 'The names read well'];
    const text = planText({ id, needs, scope: [`src/${file}.js`], done });
    write(join(repo, `plans/${id}-${file}.md`), text.replace(`Task number ${id}`, title));
    write(join(repo, `src/${file}.js`), '// To be written.\n');
  }
  write(join(repo, 'test.js'), "for (const file of require('fs').readdirSync('src')) require('./src/' + file);\n");
  for (const args of ['init -q -b main', 'add -A', 'commit -qm Start'])
    execFileSync('git', args.split(' '), { cwd: repo, env });
}

async function photograph(batch, held) {
  const { page, close } = await openBrowser({ timezoneId: 'UTC' });
  const save = (name) => page.screenshot({ animations: 'disabled', path: join(PROJECT, 'docs/images', name) });
  try {
    await page.setViewportSize({ width: 1100, height: 984 });
    await page.setContent((await improve.report(batch.id, 'html')).text);
    await save('report.png');

    await page.setViewportSize({ width: 1400, height: 1126 });
    await page.goto((await improve.ui({ id: held.id })).url);
    await page.getByRole('tab', { name: 'Timeline' }).click();
    await page.getByText('Executor: revision').waitFor();
    await page.mouse.move(0, 0);
    await save('web-ui.png');
  } finally {
    await close();
  }
}
