import type { PlanAccount } from '../account.js';

type Ties = Pick<PlanAccount, 'needs' | 'after'>;

export interface Edge {
  from: number;
  to: number;
  /** Whether it is a dependency, and not only an order. */
  hard: boolean;
}

export interface Layout {
  /** One for each plan. A row may be a half, to centre a short column. */
  cells: { column: number; row: number }[];
  edges: Edge[];
  columns: number;
  rows: number;
}

/** Puts each plan to the right of those that it follows, and packs the unconnected groups into `width` columns. */
export function layOut(plans: Ties[], width: number): Layout {
  const edges = directEdges(plans);
  const parents = plans.map((_, index) => edges.filter(({ to }) => to === index).map(({ from }) => from));
  const depths: number[] = [];
  for (const earlier of parents) depths.push(Math.max(-1, ...earlier.map((index) => depths[index] ?? 0)) + 1);

  const cells = plans.map(() => ({ column: 0, row: 0 }));
  const heights: number[] = Array(width).fill(0);
  for (const group of groupsOf(plans.length, edges)) {
    const layers: number[][] = [];
    for (const index of group) layers[depths[index] ?? 0] = [...(layers[depths[index] ?? 0] ?? []), index];
    const height = Math.max(...layers.map(({ length }) => length));
    const tops = Array.from({ length: Math.max(1, width - layers.length + 1) }, (_, left) =>
      Math.max(...heights.slice(left, left + layers.length)),
    );
    const top = Math.min(...tops);
    const left = tops.indexOf(top);
    heights.fill(top + height, left, left + layers.length);

    // Level with its parents, so that few edges cross.
    const pull = (index: number): number => mean((parents[index] ?? []).map((parent) => cells[parent]?.row ?? 0));
    for (const [depth, layer] of layers.entries()) {
      for (const [place, index] of layer.sort((a, b) => pull(a) - pull(b)).entries()) {
        cells[index] = { column: left + depth, row: top + (height - layer.length) / 2 + place };
      }
    }
  }
  return { cells, edges, columns: Math.max(0, ...cells.map(({ column }) => column + 1)), rows: Math.max(...heights) };
}

/** Leaves out an edge that a longer path implies. */
function directEdges(plans: Ties[]): Edge[] {
  const ancestors: Set<number>[] = [];
  return plans.flatMap(({ needs, after }, to) => {
    const behind = new Set<number>();
    const direct: Edge[] = [];
    for (const from of [...needs, ...after].sort((a, b) => b - a)) {
      if (behind.has(from)) continue;
      direct.push({ from, to, hard: needs.includes(from) });
      for (const index of [from, ...(ancestors[from] ?? [])]) behind.add(index);
    }
    ancestors[to] = behind;
    return direct;
  });
}

/** Connected plans, the largest group first. */
function groupsOf(count: number, edges: Edge[]): number[][] {
  let labels = Array.from({ length: count }, (_, index) => index);
  for (const { from, to } of edges) {
    const [kept = 0, dropped] = [labels[from], labels[to]];
    if (kept !== dropped) labels = labels.map((label) => (label === dropped ? kept : label));
  }
  const groups = [...new Set(labels)].map((label) =>
    labels.flatMap((other, index) => (other === label ? [index] : [])),
  );
  return groups.sort((a, b) => b.length - a.length);
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
}
