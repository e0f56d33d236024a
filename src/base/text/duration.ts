/** Such as "45s", "2m05s", "3h20m" or "4d". */
export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const two = (value: number): string => String(Math.floor(value)).padStart(2, '0');
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return seconds < 172_800
    ? `${Math.floor(seconds / 3600)}h${two((seconds % 3600) / 60)}m`
    : `${Math.floor(seconds / 86_400)}d`;
}
