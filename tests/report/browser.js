import { chromium } from 'playwright-core';
import { findProgram } from '../../dist/src/base/programs.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export const CHROMIUM = process.env.CHROMIUM || NAMES.map((name) => findProgram(name, process.env)).find(Boolean);

/** For a test's `skip` option. */
export const NO_BROWSER = !CHROMIUM && 'Chromium is not on PATH, and CHROMIUM does not name it';

/** A page that reaches nothing but loopback. `refused` collects what else it asked for. */
export async function openBrowser(options = {}) {
  const args = [
    '--disable-background-networking',
    '--disable-component-update',
    '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const refused = [];
  await page.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => {
      refused.push(route.request().url());
      return route.abort();
    },
  );
  page.setDefaultTimeout(90_000);
  return { page, refused, close: () => browser.close() };
}
