// The user's settings for package managers come along into a sandbox, without their credentials.

import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, readSlice, realPathIfAllowed } from '../../base/files.js';
import { type Env, findProgram, nodeProgram } from '../../base/programs.js';
import { redact } from '../../base/secrets.js';
import { decodeText } from '../../base/text/decode.js';
import { userFolders } from './user-folders.js';

const MAX_BYTES = 256 * 1024;
const SECRET_KEY = /auth(?!or)|token|secret|pass|credential|user|key(?!s?\s*[{[])|otp|login|client[-_]cert/i;
/** The sandbox has a proxy of its own, which goes on to this one. */
const PROXY_KEY = /(?<!go|no[-_]?)proxy/i;
const URL_WITH_USER = /(\w:\/\/)[^\s/"'<>]*@/g;
const XML_COMMENT = /<!--.*?-->/gs;
const VARIABLE_NAMES_A_FILE = /^(?:npm_config_(?:user|global)config|PIP_CONFIG_FILE|UV_CONFIG_FILE|GOENV)$/i;

export interface SettingsFile {
  /** Where tools look for it. */
  path: string;
  text: string;
  /** The same without credentials. */
  clean: string;
}

export function packageSettings(env: Env): SettingsFile[] {
  return placesOfSettings(env).flatMap((path) => {
    const real = realPathIfAllowed(path);
    const entry = real ? statSync(real) : null;
    if (!real || !entry?.isFile() || entry.size > MAX_BYTES) return [];
    const text = readIfAllowed(real);
    return text === null ? [] : { path, text, clean: withoutCredentials(path, text) };
  });
}

export function withoutCredentials(path: string, text: string): string {
  const clean = path.endsWith('.xml') ? cleanXml : path.endsWith('.properties') ? cleanProperties : cleanLines;
  return redact(withoutUserInUrls(clean(text)));
}

export function withoutUserInUrls(text: string): string {
  return text.replace(URL_WITH_USER, '$1');
}

/** The proxy that these settings name, for a user whose environment names none. */
export function proxyIn(files: SettingsFile[]): string | undefined {
  const line = /^\s*(?:https?[-_]?)?proxy\s*[=: ]\s*["']?(https?:\/\/[^\s"']+)/im;
  return files.map(({ text }) => line.exec(text)?.[1] ?? mavenProxy(text) ?? gradleProxy(text)).find(Boolean);
}

function mavenProxy(text: string): string | undefined {
  const proxies = text.replace(XML_COMMENT, '').match(/<proxy>.*?<\/proxy>/gs) ?? [];
  const active = proxies.find((proxy) => !/<active>\s*false/.test(proxy)) ?? '';
  const setting = (name: string): string | undefined => new RegExp(`<${name}>([^<]*)`).exec(active)?.[1]?.trim();
  return proxyUrl(setting('host'), setting('port') ?? '8080', setting('username'), setting('password'));
}

function gradleProxy(text: string): string | undefined {
  const setting = (name: string): string | undefined =>
    new RegExp(`^\\s*systemProp\\.https?\\.proxy${name}[ \\t]*[=:][ \\t]*(\\S+)`, 'm').exec(text)?.[1];
  return proxyUrl(setting('Host'), setting('Port') ?? '80', setting('User'), setting('Password'));
}

function proxyUrl(host: string | undefined, port: string, user?: string, password = ''): string | undefined {
  const signIn = user ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : '';
  const url = `http://${signIn}${host}:${port}`;
  return host && URL.canParse(url) ? url : undefined;
}

/** The certificates that these settings trust. */
export function certificatesIn(files: SettingsFile[]): string[] {
  const line = /^\s*(?:cafile|cert|cainfo|httpsCaFilePath)\s*[=: ]\s*["']?(\/[^\r\n"']*[^\s"'])/gim;
  return files.flatMap(({ clean }) => Array.from(clean.matchAll(line), ([, path = '']) => path));
}

function placesOfSettings(env: Env): string[] {
  const { home, config } = userFolders(env);
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const gradle = env.GRADLE_USER_HOME || join(home, '.gradle');
  const node = realPathIfAllowed(findProgram('node', env) ?? nodeProgram()) ?? nodeProgram();
  const inHome = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.bunfig.toml', '.pip/pip.conf', '.m2/settings.xml'];
  const moreInHome = ['.m2/toolchains.xml', '.gemrc', '.asdfrc', 'Library/Application Support/go/env'];
  const inConfig = ['pnpm/rc', 'pip/pip.conf', 'uv/uv.toml', 'go/env', 'mise/config.toml', 'pypoetry/config.toml'];
  return [
    ...[...inHome, ...moreInHome].map((path) => join(home, path)),
    ...inConfig.map((path) => join(config, path)),
    ...['config', 'config.toml'].map((name) => join(cargo, name)),
    ...['gradle.properties', 'init.gradle', 'init.gradle.kts'].map((name) => join(gradle, name)),
    ...listFolder(join(gradle, 'init.d')).map((name) => join(gradle, 'init.d', name)),
    ...['/etc/npmrc', '/etc/pip.conf', '/etc/uv/uv.toml', join(dirname(dirname(node)), 'etc/npmrc')],
    ...Object.entries(env).flatMap(([name, value]) => (VARIABLE_NAMES_A_FILE.test(name) && value) || []),
  ];
}

/** Drops comments, and each line that sets a credential or a proxy. What opens or closes a block stays. */
function cleanLines(text: string): string {
  const isSensitive = (line: string): boolean => {
    const keys = line.replace(/\w*:?\/\/\S*\/|\w+:\/\/\S*/g, '').match(/[\w.-]+["']?(?=\s*[=:(]|\s+\S)/g) ?? [];
    return keys.some((key) => SECRET_KEY.test(key) || PROXY_KEY.test(key));
  };
  const opensOrCloses = (line: string): boolean => line.split('{').length !== line.split('}').length;
  return text
    .split(/(?<=\n)/)
    .filter((line) => !/^\uFEFF?\s*[#;]/.test(line))
    .map((line) => (!isSensitive(line) ? line : opensOrCloses(line) ? line.replace(/(["']).*?\1/g, '""') : ''))
    .join('');
}

/** Any name may hold a secret here, and a build fails on a name that is missing. So only plain values stay. */
function cleanProperties(text: string): string {
  const lines = text.replace(/\\\r?\n/g, '').split(/\r?\n/);
  const pairs = lines.map((line) => /^\uFEFF?\s*([^#!\s=:]+)\s*[=:]?\s*(.*)/.exec(line)).filter((pair) => !!pair);
  return pairs
    .filter(([, name = '']) => !PROXY_KEY.test(name))
    .map(([, name = '', value = '']) => {
      const isPlain = /^(org\.gradle|kotlin|android)\./.test(name) || /^(true|false|https?:\/\/\S+)$/.test(value);
      return `${name}=${isPlain && !SECRET_KEY.test(name) ? value : ''}\n`;
    })
    .join('');
}

function cleanXml(text: string): string {
  return text
    .replace(XML_COMMENT, '')
    .replace(/<(servers|proxies)\b[^>]*(?<!\/)>.*?<\/\1\s*>/gs, '')
    .replace(/<([\w.-]+)>(?:[^<]*|\s*<!\[CDATA\[.*?\]\]>\s*)<\/\1>/gs, (element, name: string) =>
      SECRET_KEY.test(name) ? '' : element,
    );
}

function readIfAllowed(path: string): string | null {
  try {
    return decodeText(readSlice(path, 0, MAX_BYTES), path);
  } catch {
    // What cannot be read cannot be cleaned, and stays out.
    return null;
  }
}
