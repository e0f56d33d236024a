import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const PROGRAM = `
const fs = require('node:fs');
const { parseArgs } = require('node:util');
const text = { type: 'string' };
const options = { repo: text, json: text, state: text, limit: text, title: text, 'body-file': text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const file = __dirname + '/issues.json';
const issues = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : [];
const url = 'https://github.invalid/owner/app';
const command = positionals.join(' ');
if (command === 'repo view') console.log(JSON.stringify({ url, isPrivate: false, hasIssuesEnabled: true }));
else if (command === 'issue list') console.log(JSON.stringify(issues));
else if (command === 'issue create') {
  issues.push({ url: url + '/issues/' + (issues.length + 1), title: values.title, body: fs.readFileSync(0, 'utf8') });
  fs.writeFileSync(file, JSON.stringify(issues));
  console.log(issues.at(-1).url);
} else process.exit(1);
`;

/** Puts a stand-in for the GitHub CLI, with one public repository, on the lab's PATH. Returns a reader of its issues. */
export function installGh(lab) {
  const folder = join(lab.root, 'bin');
  lab.write(join(folder, 'gh'), `#!${process.execPath}${PROGRAM}`, 0o755);
  lab.env.PATH = folder + delimiter + lab.env.PATH;
  const file = join(folder, 'issues.json');
  return () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : []);
}
