// Codex's `-c key=value` flags.

type Value = string | number | boolean | string[] | Table;
export interface Table {
  [key: string]: Value;
}

export function flags(settings: Table): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${inlineToml(value)}`]);
}

/** Keeps a checkout's .codex/config.toml from adding MCP servers or writable roots. */
export function untrusted(checkout: string): Table {
  return { projects: { [checkout]: { trust_level: 'untrusted' } } };
}

function inlineToml(value: Value): string {
  if (typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`);
  return `{${pairs.join(',')}}`;
}
