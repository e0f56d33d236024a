import { readIfPresent } from '../../../base/files.js';

/** Kernel settings that keep Codex's bubblewrap from making a user namespace. */
const OBSTACLES = [
  {
    setting: 'kernel.apparmor_restrict_unprivileged_userns',
    blocks: '1',
    allows: '0',
    cause:
      'AppArmor restricts user namespaces here, as on Ubuntu 24.04. Install bubblewrap and give /usr/bin/bwrap a profile with "userns"',
  },
  {
    setting: 'kernel.unprivileged_userns_clone',
    blocks: '0',
    allows: '1',
    cause: 'User namespaces are off. Ask for them',
  },
  { setting: 'user.max_user_namespaces', blocks: '0', allows: '15000', cause: 'User namespaces are off. Ask for them' },
];

export function sandboxAdvice(valueOfSetting = readKernelSetting): string {
  if (process.platform !== 'linux') return '';
  const found = OBSTACLES.find(({ setting, blocks }) => valueOfSetting(setting) === blocks);
  if (!found) return 'On Linux it needs unprivileged user namespaces, which a container may have to be given.';
  return `${found.cause}, or run: sudo sysctl -w ${found.setting}=${found.allows}\n`;
}

function readKernelSetting(name: string): string | undefined {
  return readIfPresent(`/proc/sys/${name.replace('.', '/')}`)
    ?.toString()
    .trim();
}
