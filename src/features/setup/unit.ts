import { realpathSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { portableEnvironment } from '../../base/environment.js';
import type { Env } from '../../base/programs.js';
import { searchPath } from '../../base/programs.js';
import { listOf } from '../../base/text/plain.js';

export const SERVICE_MANAGERS = ['systemd', 'launchd'] as const;

export interface Unit {
  text: string;
  /** Where it belongs, and the commands that enable it. */
  path: string;
  enable: string;
  /** What it could not take along. */
  note?: string;
}

/** No secret is among these: a unit file is not private. Schedules carry their own environment. */
const PASSED =
  /^(PATH|CODEX_HOME|XDG_(CONFIG|CACHE)_HOME|IMPROVE_(HOME|KEEP_AWAKE|UI|UI_URL|TEMPORAL_BIN|TEMPORAL_OPEN|NAMESPACES|TASK_QUEUE|METRICS)|TEMPORAL_(ADDRESS|NAMESPACE|PROFILE|CONFIG_FILE|TLS|TLS_\w+_PATH|TLS_SERVER_NAME|TLS_DISABLE_HOST_VERIFICATION))$/;
const SECRETS_FILE = '.config/improve/service.env';

/** A service that runs this command across reboots. Stopping it leaves agents running, as `improve down` does. */
export function serviceUnit(manager: (typeof SERVICE_MANAGERS)[number], command: string, env: Env): Unit {
  // An upgrade may remove this Node's folder, and what the command's link leads to. PATH and the link outlast that.
  const link = join(realpathSync(dirname(command)), basename(command));
  const argv = ['/usr/bin/env', 'node', link, 'up', '--foreground'];
  const PATH = [...new Set([dirname(process.execPath), ...searchPath(portableEnvironment(env))])].join(delimiter);
  const set = Object.entries({ ...env, PATH }).flatMap(([name, value]): [string, string][] =>
    value ? [[name, value]] : [],
  );
  const variables = set.filter(([name]) => PASSED.test(name));
  const secrets = set.map(([name]) => name).filter((name) => name.startsWith('TEMPORAL_') && !PASSED.test(name));

  const fix =
    manager === 'systemd'
      ? `Put them in ~/${SECRETS_FILE} as NAME=value, readable only by you.`
      : 'Put them in a Temporal profile, and set TEMPORAL_PROFILE before you print the unit.';
  const unit = manager === 'systemd' ? systemd(argv, variables) : launchd(argv, variables);
  return secrets.length ? { ...unit, note: `A unit is not private, so it lacks ${listOf(secrets)}. ${fix}` } : unit;
}

function systemd(argv: string[], variables: [string, string][]): Unit {
  const quoted = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');
  const lines = [
    '[Unit]',
    'Description=Improve: Temporal server and worker',
    'StartLimitIntervalSec=0',
    '',
    '[Service]',
    `ExecStart=${argv.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}`,
    ...variables.map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `EnvironmentFile=-%h/${SECRETS_FILE}`,
    'Restart=on-failure',
    'RestartSec=10',
    'KillMode=process',
    '',
    '[Install]',
    'WantedBy=default.target',
  ];
  return {
    text: lines.join('\n'),
    path: '~/.config/systemd/user/improve.service',
    enable: 'systemctl --user enable --now improve && loginctl enable-linger',
  };
}

function launchd(argv: string[], variables: [string, string][]): Unit {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<plist version="1.0"><dict>',
    '  <key>Label</key><string>durable-improve</string>',
    `  <key>ProgramArguments</key><array>${argv.map(string).join('')}</array>`,
    '  <key>EnvironmentVariables</key><dict>',
    ...variables.map(([name, value]) => `    <key>${name}</key>${string(value)}`),
    '  </dict>',
    '  <key>RunAtLoad</key><true/>',
    '  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>',
    // Otherwise launchd throttles its CPU and its disk.
    '  <key>ProcessType</key><string>Interactive</string>',
    '  <key>AbandonProcessGroup</key><true/>',
    '</dict></plist>',
  ];
  const path = '~/Library/LaunchAgents/durable-improve.plist';
  return { text: lines.join('\n'), path, enable: `launchctl bootstrap gui/$(id -u) ${path}` };
}
