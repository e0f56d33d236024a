// A part of a plan runs as a plan of its own. Its path is the plan's, with "#" and its number.

export function partPath(path: string, number: number): string {
  return `${path}#${number}`;
}

/** Null for the path of a whole plan. */
export function partNumberOf(path: string): number | null {
  const number = /\.(?:md|markdown)#([1-9]\d{0,2})$/i.exec(path)?.[1];
  return number ? Number(number) : null;
}

export function wholePathOf(path: string): string {
  return partNumberOf(path) ? path.slice(0, path.lastIndexOf('#')) : path;
}

export function arePartsOfOnePlan(one: string, other: string): boolean {
  return !!partNumberOf(one) && !!partNumberOf(other) && wholePathOf(one) === wholePathOf(other);
}
