import { idKey } from './ids.js';

interface Dependent {
  id: string;
  dependsOn: string[];
}

/** A circle of dependencies, with its first id again at the end: 001, 002, 001. Unknown ids are passed over. */
export function findCycle(plans: Dependent[]): string[] | null {
  const byKey = new Map(plans.map((plan) => [idKey(plan.id), plan]));
  const cleared = new Set<Dependent>();
  for (const root of plans) {
    // The walk keeps its own stack, because a chain of plans may be longer than the call stack.
    const trail = [{ plan: root, next: 0 }];
    const entered = new Set([root]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const id = top.plan.dependsOn[top.next++];
      if (id === undefined) {
        cleared.add(top.plan);
        trail.pop();
        continue;
      }
      const dependency = byKey.get(idKey(id));
      if (!dependency || cleared.has(dependency)) continue;
      if (entered.has(dependency)) {
        const start = trail.findIndex(({ plan }) => plan === dependency);
        return [...trail.slice(start).map(({ plan }) => plan.id), dependency.id];
      }
      entered.add(dependency);
      trail.push({ plan: dependency, next: 0 });
    }
  }
  return null;
}
