export interface Usage {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** At list prices, of those agents that say. */
  dollars?: number;
}

export const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };

export function sumUsage(usages: Usage[]): Usage {
  const sum = (key: keyof Usage): number => usages.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  return {
    inputTokens: sum('inputTokens'),
    cachedInputTokens: sum('cachedInputTokens'),
    outputTokens: sum('outputTokens'),
    ...(sum('dollars') > 0 && { dollars: sum('dollars') }),
  };
}

export function usageSince(before: Usage, now: Usage): Usage {
  const dollars = (now.dollars ?? 0) - (before.dollars ?? 0);
  return {
    inputTokens: now.inputTokens - before.inputTokens,
    cachedInputTokens: now.cachedInputTokens - before.cachedInputTokens,
    outputTokens: now.outputTokens - before.outputTokens,
    ...(dollars > 0 && { dollars }),
  };
}

/** What counts against a budget. It leaves out input that the provider had cached. */
export function tokensSpent(usage: Usage): number {
  return usage.inputTokens - usage.cachedInputTokens + usage.outputTokens;
}

/** To follow a count of tokens. */
export function inDollars({ dollars }: Usage): string {
  return dollars ? `, $${dollars.toFixed(2)} reported` : '';
}
