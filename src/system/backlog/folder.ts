import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { isInside, listFolder, readSlice, realPathOrNull } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { memoize } from '../../base/memoize.js';
import { gsdSummaryOf, isTaskList, nameOfPlan } from '../../plan/formats/names.js';
import { hashOfList, hashOfPart } from '../../plan/identity.js';
import { idKey, isPlanNumber, looksLikeAByProduct, planIdOf, sameId } from '../../plan/ids.js';
import { placeInPackage } from '../../plan/package.js';
import { partNumberOf, partPath, wholePathOf } from '../../plan/part-path.js';
import { partOfPlan, textOfLines } from '../../plan/parts.js';
import { MAX_PLAN_BYTES, readPlan } from '../../plan/read.js';
import { isAllTicked } from '../../plan/ticks.js';
import type { Plan, PlanDocument } from '../../plan/types.js';
import { type IndexRow, readIndexIn, requireWholeIndexIn } from './index-file.js';
import { documentsIn, hasToolsDocument, isPlanFolder, taskListIn, toolsPlansIn } from './plan-folders.js';

/** What `init` writes there. */
export const EXAMPLE_PLAN = 'example.md';

const USUAL_FOLDERS = ['plans', 'advisor-plans'];

export interface PlanFile {
  /** From the repository's root, or absolute if the file is outside it. */
  path: string;
  text: string;
  /** Of a plan that is a folder. */
  documents?: PlanDocument[];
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

  /** The file for a path, a number such as "012", or the name of another tool's plan. A part's ends in its number. */
  locate(reference: string, cwd: string): string {
    if (isPlanNumber(reference)) return this.locateNumber(reference);
    const part = partNumberOf(reference);
    if (part) return partPath(this.locate(wholePathOf(reference), cwd), part);

    const found = [resolve(cwd, reference), resolve(this.root, reference)].find((path) => existsSync(path));
    const file = found && (statSync(found).isFile() ? found : taskListIn(found));
    if (file) return join(realPathOrNull(dirname(file)) ?? dirname(file), basename(file));
    const [named] = this.filesNamed(reference, this.folders);
    if (named) return named;
    if (!found) throw new Refusal('no_such_plan', `There is no plan at ${reference}. Check the path.`);
    const why = isPlanFolder(found) ? 'has no tasks.md yet. Write its tasks first' : 'is not a file. Name one plan';
    throw new Refusal('no_such_plan', `${reference} ${why}.`);
  }

  /** For a name that came through Temporal: neither `..` nor a link may lead out of the repository. */
  locateInside(reference: string): string {
    const file = this.locate(reference, this.root);
    if (isInside(this.root, realPathOrNull(wholePathOf(file)) ?? '/')) return file;
    throw new Refusal('no_such_plan', `${reference} is outside ${this.root}. Name a plan inside it.`);
  }

  read(file: string): PlanFile {
    const [whole, part] = [wholePathOf(file), partNumberOf(file)];
    const path = this.nameOf(whole);
    const bytes = readSlice(whole, 0, MAX_PLAN_BYTES + 1);
    const named = part ? partPath(path, part) : path;
    // Outside the repository, what lies beside a list of tasks may be anything of the user's.
    const hasDocuments = isTaskList(path) && (!isAbsolute(path) || hasToolsDocument(dirname(whole)));
    try {
      return this.parse(bytes, named, hasDocuments ? documentsIn(dirname(whole), dirname(path)) : undefined);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // As a problem of this plan, it holds up no other.
      const read = this.parse(bytes, named);
      return { ...read, plan: { ...read.plan, problems: [{ severity: 'error', line: null, message: error.message }] } };
    }
  }

  parse(bytes: Buffer, path: string, documents?: PlanDocument[]): PlanFile {
    const [whole, part] = [wholePathOf(path), partNumberOf(path)];
    const { plan, text } = readPlan(bytes, whole, documents);
    const exists = (inside: string): boolean => existsSync(join(this.root, inside));
    const hash = plan.tasks ? hashOfList(whole, text, documents ?? []) : sha256(text);
    const own = part ? partOfPlan(plan, text, part) : plan;
    const file = { path, text, documents, hash, plan: isAbsolute(path) ? own : placeInPackage(own, whole, exists) };
    if (!part) return file;
    const soFar = textOfLines(text, plan.parts?.slice(0, part).flatMap(({ lines }) => lines) ?? []);
    return { ...file, hash: hashOfPart(hash, part, hashOfList(whole, own.id + soFar, documents ?? [])) };
  }

  /** The files of its parts, or its own if it has none. */
  partsOf(file: string): string[] {
    const { parts = [] } = this.read(file).plan;
    return parts.length ? parts.map((_, at) => partPath(file, at + 1)) : [file];
  }

  /** Every plan, in order. */
  files(): string[] {
    return [...this.numberedFiles(), ...this.folders.flatMap((folder) => this.toolsPlans(folder))];
  }

  numberedFiles(): string[] {
    return this.folders.flatMap((folder) => [...this.listing(folder).values()].flat());
  }

  /** Those that are TODO in their index, or that no index lists. */
  todoFiles(): string[] {
    for (const folder of this.folders) requireWholeIndexIn(folder);
    return this.files().filter((file) => (this.rowOf(file)?.status ?? 'TODO') === 'TODO');
  }

  /** A warning for each file that may be a plan that is still to do, and is not taken for one. */
  passedOver(): string[] {
    this.files();
    const notes = [...this.byProducts]
      .filter(([, plan]) => this.rowOf(plan)?.status !== 'DONE')
      .map(
        ([file, plan]) =>
          `Not run: ${this.nameOf(file)} is taken for notes on ${this.nameOf(plan)}. If it is a plan, give it a number of its own.`,
      );
    const amongNumbered = this.folders
      .flatMap((folder) => (this.listing(folder).size ? this.oneFilePlans(folder) : []))
      .filter((file) => !this.rowOf(file) && this.remembered(file).plan.tasks?.length)
      .map((file) => `Not run: ${this.nameOf(file)} has no number, and lies among plans that do. To run it, name it.`);
    return [...notes, ...amongNumbered];
  }

  /** Another tool's plan has no index. It has a row only once it says itself that it is done. */
  rowOf(file: string): IndexRow | undefined {
    const path = resolve(this.root, file);
    const id = planIdOf(basename(path));
    if (!id) return this.rowIfDone(path);
    this.listing(dirname(path));
    return this.byProducts.has(path) ? undefined : this.row(dirname(path), id);
  }

  /** What is known of a plan that `from` names. Its own folder is searched first. */
  neighbour(from: PlanFile, id: string): { files: string[]; row: IndexRow | undefined } {
    const own = resolve(this.root, from.path);
    const { partOf, format } = from.plan;
    if (!isPlanNumber(id) && (partOf || format === 'gsd')) {
      const isPart = partOf && id.startsWith(`${partOf.id}.`);
      // GSD's phases are folders side by side.
      const files = isPart
        ? [partPath(wholePathOf(own), Number(id.slice(partOf.id.length + 1)))]
        : this.filesNamed(id, [dirname(own), dirname(dirname(own))]).slice(0, 1);
      return { files, row: files[0] ? this.rowOf(files[0]) : undefined };
    }
    for (const folder of [dirname(own), ...this.folders]) {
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

  private locateNumber(number: string): string {
    const numbered = this.filesWithId(number, this.folders);
    // spec-kit's folders begin with a number.
    const begins = (file: string): boolean => isTaskList(file) && sameId(nameOfPlan(file).replace(/-.*/s, ''), number);
    const [file, ...others] = numbered.length ? numbered : this.files().filter(begins);
    if (file && !others.length) return file;
    if (file) {
      const both = [file, ...others].map((path) => this.nameOf(path)).join(' and ');
      throw new Refusal('ambiguous_plan', `${both} have the same number. Name the one you mean by its path.`);
    }
    const where = this.folders.map((folder) => `${this.nameOf(folder)}/`).join(' or ');
    throw new Refusal('no_such_plan', `There is no plan ${number} in ${where}. Name it by its path.`);
  }

  /** Other tools' plans that have this name, or whose part has. */
  private filesNamed(name: string, folders: string[]): string[] {
    const plans = folders.flatMap((folder) => this.toolsPlans(folder));
    const named = (wanted: string): string[] => plans.filter((file) => sameId(nameOfPlan(file), wanted));
    const [, whole = '', part] = /^(.+)\.([1-9]\d{0,2})$/.exec(name) ?? [];
    return [...named(name), ...(part ? named(whole).map((file) => partPath(file, Number(part))) : [])];
  }

  /** Among numbered plans, a file with no number is more often a note or finished work than a plan to run. */
  private readonly toolsPlans = memoize((folder: string): string[] => [
    ...toolsPlansIn(folder).sure,
    ...(this.listing(folder).size ? [] : this.oneFilePlans(folder)),
  ]);

  private oneFilePlans(folder: string): string[] {
    return toolsPlansIn(folder).loose.filter((file) => this.remembered(file).plan.format === 'superpowers');
  }

  private rowIfDone(file: string): IndexRow | undefined {
    if (!statSync(wholePathOf(file), { throwIfNoEntry: false })?.isFile()) return undefined;
    const { plan } = this.remembered(file);
    const isDone = plan.format === 'gsd' ? existsSync(gsdSummaryOf(file)) : isAllTicked(plan);
    const { id, title, dependsOn } = plan;
    return isDone ? { id, title, dependsOn, status: 'DONE', cell: 'DONE', priority: null, line: 0 } : undefined;
  }

  private readonly remembered = memoize((file: string): PlanFile => this.read(file));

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
