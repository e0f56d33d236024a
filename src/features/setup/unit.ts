import type { Env } from '../../base/programs.js';

export const SERVICE_MANAGERS = ['systemd', 'launchd'] as const;

export interface Unit {
  text: string;
  /** Where it belongs, and the commands that enable it. */
  path: string;
  enable: string;
}

/** No secret is among these: a unit file is not private. Schedules carry their own environment. */
const PASSED =
  /^(PATH|CODEX_HOME|XDG_(CONFIG|CACHE)_HOME|IMPROVE_(HOME|UI|UI_URL|TEMPORAL_BIN|TEMPORAL_OPEN|NAMESPACES|TASK_QUEUE)|TEMPORAL_(ADDRESS|NAMESPACE|PROFILE|CONFIG_FILE))$/;

/** A service that runs `argv` across reboots. Stopping it leaves agents running, as `improve down` does. */
export function serviceUnit(manager: (typeof SERVICE_MANAGERS)[number], argv: string[], env: Env): Unit {
  const variables = Object.entries(env).flatMap(([name, value]): [string, string][] =>
    value && PASSED.test(name) ? [[name, value]] : [],
  );
  return manager === 'systemd' ? systemd(argv, variables) : launchd(argv, variables);
}

function systemd(argv: string[], variables: [string, string][]): Unit {
  const quoted = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');
  const lines = [
    ...['[Unit]', 'Description=Improve: Temporal server and worker', ''],
    '[Service]',
    `ExecStart=${argv.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}`,
    ...variables.map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    ...['Restart=on-failure', 'KillMode=process', ''],
    ...['[Install]', 'WantedBy=default.target'],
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
    '  <key>AbandonProcessGroup</key><true/>',
    '</dict></plist>',
  ];
  const path = '~/Library/LaunchAgents/durable-improve.plist';
  return { text: lines.join('\n'), path, enable: `launchctl bootstrap gui/$(id -u) ${path}` };
}
