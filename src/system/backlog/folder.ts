import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { isInside, listFolder, readSlice, realPathOrNull } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { idKey, isPlanNumber, looksLikeAByProduct, planIdOf, sameId } from '../../plan/ids.js';
import { placeInPackage } from '../../plan/package.js';
import { MAX_PLAN_BYTES, readPlan } from '../../plan/read.js';
import type { Plan } from '../../plan/types.js';
import { type IndexRow, readIndexIn, requireWholeIndexIn } from './index-file.js';

/** What `init` writes there. */
export const EXAMPLE_PLAN = 'example.md';

const USUAL_FOLDERS = ['plans', 'advisor-plans'];

export interface PlanFile {
  /** From the repository's root, or absolute if the file is outside it. */
  path: string;
  text: string;
  hash: string;
  plan: Plan;
}

/** A repository's plans, as they stand in the user's checkout. It lists each folder and reads each index once. */
export class Backlog {
  readonly folders: string[];
  private readonly listings = new Map<string, Map<string, string[]>>();
  /** Each with the plan whose number it has. */
  private readonly byProducts = new Map<string, string>();
  private readonly indexes = new Map<string, IndexRow[]>();

  constructor(
    readonly root: string,
    configuredFolder: string | null,
  ) {
    this.folders = (configuredFolder ? [configuredFolder] : USUAL_FOLDERS).map((folder) => resolve(root, folder));
  }

  /** The file for a path, or for a number such as "012". */
  locate(reference: string, cwd: string): string {
    if (isPlanNumber(reference)) {
      const [file, ...others] = this.filesWithId(reference, this.folders);
      if (file && !others.length) return file;
      if (file) {
        const both = [file, ...others].map((path) => this.nameOf(path)).join(' and ');
        throw new Refusal('ambiguous_plan', `${both} have the same number. Name the one you mean by its path.`);
      }
      const where = this.folders.map((folder) => `${this.nameOf(folder)}/`).join(' or ');
      throw new Refusal('no_such_plan', `There is no plan ${reference} in ${where}. Name it by its path.`);
    }
    const found = [resolve(cwd, reference), resolve(this.root, reference)].find((path) => existsSync(path));
    if (!found) throw new Refusal('no_such_plan', `There is no plan at ${reference}. Check the path.`);
    if (!statSync(found).isFile()) throw new Refusal('no_such_plan', `${reference} is not a file. Name one plan.`);
    return join(realPathOrNull(dirname(found)) ?? dirname(found), basename(found));
  }

  /** For a name that came through Temporal: neither `..` nor a link may lead out of the repository. */
  locateInside(reference: string): string {
    const file = this.locate(reference, this.root);
    if (isInside(this.root, realPathOrNull(file) ?? '/')) return file;
    throw new Refusal('no_such_plan', `${reference} is outside ${this.root}. Name a plan inside it.`);
  }

  read(file: string): PlanFile {
    return this.parse(readSlice(file, 0, MAX_PLAN_BYTES + 1), this.nameOf(file));
  }

  parse(bytes: Buffer, path: string): PlanFile {
    const { plan, text } = readPlan(bytes, path);
    const exists = (inside: string): boolean => existsSync(join(this.root, inside));
    return { path, text, hash: sha256(text), plan: isAbsolute(path) ? plan : placeInPackage(plan, path, exists) };
  }

  /** Every numbered plan, in order. */
  files(): string[] {
    return this.folders.flatMap((folder) => [...this.listing(folder).values()].flat());
  }

  /** Those that are TODO in their index, or that no index lists. */
  todoFiles(): string[] {
    for (const folder of this.folders) requireWholeIndexIn(folder);
    return this.files().filter((file) => (this.rowOf(file)?.status ?? 'TODO') === 'TODO');
  }

  /** A warning for each numbered file that is taken for a by-product of a plan that is not DONE. */
  passedOver(): string[] {
    this.files();
    return [...this.byProducts]
      .filter(([, plan]) => this.rowOf(plan)?.status !== 'DONE')
      .map(
        ([file, plan]) =>
          `Not run: ${this.nameOf(file)} is taken for notes on ${this.nameOf(plan)}. If it is a plan, give it a number of its own.`,
      );
  }

  rowOf(file: string): IndexRow | undefined {
    const path = resolve(this.root, file);
    const id = planIdOf(basename(path));
    if (!id) return undefined;
    this.listing(dirname(path));
    return this.byProducts.has(path) ? undefined : this.row(dirname(path), id);
  }

  /** What is known of a plan that `from` names by number. Its own folder is searched first. */
  neighbour(from: PlanFile, id: string): { files: string[]; row: IndexRow | undefined } {
    for (const folder of [dirname(resolve(this.root, from.path)), ...this.folders]) {
      const found = { files: this.filesWithId(id, [folder]), row: this.row(folder, id) };
      if (found.files.length || found.row) return found;
    }
    return { files: [], row: undefined };
  }

  /** The plan's own word on its dependencies and priority, or else its index row's. */
  ordering({ path, plan }: PlanFile): { dependsOn: string[]; priority: number | null } {
    const row = this.rowOf(path);
    const dependsOn = plan.statesDependencies ? plan.dependsOn : (row?.dependsOn ?? []);
    return { dependsOn, priority: plan.priority ?? row?.priority ?? null };
  }

  nameOf(file: string): string {
    return isInside(this.root, file) ? relative(this.root, file) : file;
  }

  private filesWithId(id: string, folders: string[]): string[] {
    return folders.flatMap((folder) => this.listing(folder).get(idKey(id)) ?? []);
  }

  private row(folder: string, id: string): IndexRow | undefined {
    if (!this.indexes.has(folder)) this.indexes.set(folder, readIndexIn(folder));
    return this.indexes.get(folder)?.find((row) => sameId(row.id, id));
  }

  private listing(folder: string): Map<string, string[]> {
    const known = this.listings.get(folder);
    if (known) return known;
    const listing = new Map<string, string[]>();
    for (const name of listFolder(folder).sort()) {
      const id = planIdOf(name);
      if (id) listing.set(idKey(id), [...(listing.get(idKey(id)) ?? []), join(folder, name)]);
    }
    for (const [id, files] of listing) {
      const plans = files.filter((file) => !looksLikeAByProduct(basename(file)));
      if (!plans.length) continue;
      listing.set(id, plans);
      for (const file of files) if (!plans.includes(file)) this.byProducts.set(file, plans[0] as string);
    }
    this.listings.set(folder, listing);
    return listing;
  }
}
