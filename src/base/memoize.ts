/** A function that asks once for each list of arguments, and keeps the answers for as long as it lives. */
export function memoize<Args extends string[], T>(ask: (...args: Args) => T): (...args: Args) => T {
  const answers = new Map<string, T>();
  return (...args) => {
    const key = args.join('\0');
    if (!answers.has(key)) answers.set(key, ask(...args));
    return answers.get(key) as T;
  };
}
