/** A store for answers that cost a process to get, and hold for a while. A failure is not kept. */
export function remembering<T>(lifetimeMs: number): (key: unknown[], ask: () => Promise<T>) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (parts, ask) => {
    const key = JSON.stringify(parts);
    const known = answers.get(key);
    if (known) return known;
    const answer = ask();
    answers.set(key, answer);
    answer.catch(() => answers.delete(key));
    setTimeout(() => answers.delete(key), lifetimeMs).unref();
    return answer;
  };
}
