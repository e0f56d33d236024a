// A rule for hosts is a name or an address, perhaps with a port. "*.example.com" is every name below that one,
// "**.example.com" also the name itself, and "*" is any host but this machine.

import { BlockList, isIP } from 'node:net';

export interface HostRule {
  name: string;
  port: number | null;
}

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet('127.0.0.0', 8);
THIS_MACHINE.addSubnet('0.0.0.0', 8);
THIS_MACHINE.addSubnet('::', 127, 'ipv6');

/** What a sandbox with a network of its own takes for itself. */
export const OWN_LOOPBACK = ['localhost', '127.0.0.1', '::1'];

export function parseHostRule(rule: string): HostRule {
  const [, host = rule, port] = (isIP(rule) ? null : /^(.*):(\d+)$/.exec(rule)) ?? [];
  return { name: plainHost(host), port: port ? Number(port) : null };
}

/** The rule that lets a request through, if any. One that names the host itself comes before a pattern. */
export function ruleFor(rules: HostRule[], host: string, port: number): HostRule | undefined {
  const name = plainHost(host);
  const open = rules.filter((rule) => rule.port === null || rule.port === port);
  return (
    open.find((rule) => rule.name === name) ??
    (isThisMachine(name) ? undefined : open.find((rule) => patternMatches(rule.name, name)))
  );
}

/** The ports that rules such as "localhost:5432" open. */
export function localPortsAmong(rules: string[]): number[] {
  const ports = rules.map(parseHostRule).flatMap(({ name, port }) => (OWN_LOOPBACK.includes(name) && port) || []);
  return [...new Set(ports)];
}

export function isThisMachine(host: string): boolean {
  const name = plainHost(host);
  const family = isIP(name);
  return family ? THIS_MACHINE.check(name, family === 6 ? 'ipv6' : 'ipv4') : /(^|\.)localhost$/.test(name);
}

function patternMatches(pattern: string, name: string): boolean {
  if (pattern === '*') return true;
  const [, stars, domain] = /^(\*\*?)\.(.+)$/.exec(pattern) ?? [];
  return !!domain && (name.endsWith(`.${domain}`) || (stars === '**' && name === domain));
}

function plainHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
}
