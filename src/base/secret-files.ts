// The secrets in a file of settings, a file of credentials or a key.

import { unescape as percentDecoded } from 'node:querystring';
import {
  isPlaceholder,
  isSecret,
  isWorthHiding,
  namesNoCredential,
  type Secret,
  secretsOfVariable,
} from './secret-variables.js';
import { findTokens, looksRandom } from './secrets.js';
import { type Assignment, assignmentsIn, nameOn } from './text/assignments.js';

/** In these, a value without quotes is an expression. */
const SOURCE_CODE = /\.([cm]?[jt]sx?|py|rb|php|go|rs|java|kts?|gradle|swift|exs?|cs)$/;
const REFERENCE = /^\$[A-Z_][A-Z\d_]*$|\$[{(][A-Za-z_]|<%|\{\{/;
/** A PEM block's edges and headers, a line of JSON, and the first line that all OpenSSH keys of a type share. */
const COMMON_LINE = /^-----|: |["{}]|^b3BlbnNzaC1rZXktdjE/;

/** Lines must end in LF. */
export function secretsInFile(path: string, text: string): Secret[] {
  const found = [...assigned(path, text), ...inKnownFormats(text), ...unnamed(path, text)];
  // A local database's password often repeats its name, which is the project's and stands in every path.
  const names = new Set(assignmentsIn(text, isPlainName).map(({ value }) => value));
  const secrets = found.filter(({ value }) => !names.has(value) || isGenerated(value));
  return secrets.flatMap(spellingsOf).map((secret) => ({ ...secret, name: `${secret.name} in ${path}` }));
}

/** As it is written and as programs read it. One of several lines is known line by line, as a patch would show it. */
export function spellingsOf(secret: Secret): Secret[] {
  const { value } = secret;
  const lines = value.split(/\r?\n|(?:\\r)?\\n/).map((line) => line.trim());
  const asRead = [
    value,
    value.replace(/\\(["'\\$/`])/g, '$1'),
    value.replaceAll("''", "'"),
    percentDecoded(value),
    JSON.stringify(value).slice(1, -1),
    // One of a list of keys, or what comes before a comment.
    ...value.split(/[,#]/).filter(isGenerated),
  ];
  const spellings = [
    ...(value.includes('\n') || value.startsWith('-----') ? [] : asRead),
    ...(lines.length > 1 ? lines.filter((line) => !COMMON_LINE.test(line)) : []),
  ];
  return [...new Set(spellings)].filter(isWorthHiding).map((spelling) => ({ ...secret, value: spelling }));
}

function assigned(path: string, text: string): Secret[] {
  const holdsSecrets = isSecret(asVariable(path));
  return assignmentsIn(text, (name) => holdsSecrets || isSecret(asVariable(name)))
    .filter(({ form }) => form !== 'bare' || !SOURCE_CODE.test(path))
    .flatMap(secretsOfAssignment);
}

function isPlainName(name: string): boolean {
  return /(^|_)(USER|USERNAME|NAME|DB|DATABASE)$/i.test(asVariable(name)) && !isSecret(asVariable(name));
}

function secretsOfAssignment({ name, value, form }: Assignment): Secret[] {
  if (REFERENCE.test(value)) return [];
  const variable = asVariable(name);
  if (form !== 'item' && isSecret(variable)) return secretsOfVariable(variable, value).map((one) => ({ ...one, name }));
  return isGenerated(value) && !namesNoCredential(variable) ? [{ name, value, isCredential: true }] : [];
}

function inKnownFormats(text: string): Secret[] {
  const lines = text.split('\n');
  return findTokens(text).map(({ type, line, start, end }) => {
    const name = nameOn(lines[line - 1]?.slice(0, 200) ?? '') ?? `the ${type}`;
    const value = text.slice(start, end);
    return { name, value, isCredential: !isPlaceholder(value) && !namesNoCredential(asVariable(name)) };
  });
}

/** A file that is one word, such as master.key, and the passwords of a .netrc. */
function unnamed(path: string, text: string): Secret[] {
  if (path.endsWith('netrc')) {
    return [...text.matchAll(/\bpassword\s+(\S+)/g)].flatMap(([, value = '']) => secretsOfVariable('password', value));
  }
  const value = text.trim();
  const isOneWord = /^[^\s=]+=*$/.test(value);
  return isOneWord && isSecret(asVariable(path)) ? [{ name: 'the key', value, isCredential: true }] : [];
}

function isGenerated(value: string): boolean {
  return /^[\w+/=-]{16,}$/.test(value) && looksRandom(value);
}

/** "privateKey" and "private-key" as "private_Key" and "private_key". */
function asVariable(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|[./-]/g, '_');
}
