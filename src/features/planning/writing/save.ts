import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { writeAtomically, writeOnce } from '../../../base/files.js';
import { oneLine, slug } from '../../../base/text/plain.js';
import { encodeLike } from '../../../base/text/stored-text.js';
import type { PlanResult } from '../../../model/status/planning.js';
import { planIdOf } from '../../../plan/ids.js';
import { ownPartOf } from '../../../plan/index-cell.js';
import { Backlog, type PlanFile } from '../../../system/backlog/folder.js';
import { type IndexRow, updateIndex } from '../../../system/backlog/index-file.js';
import { patchOfFile } from '../../../system/git/diff.js';
import { findNote, keepNote, readNote } from '../ask.js';
import { remember } from '../audit/memory.js';
import { addToIndex, nextNumber } from '../folder.js';
import type { PlanningContext } from '../spec.js';
import { type Assignment, noteOf, readAssignment } from './assignment.js';
import type { Draft } from './draft.js';
import { renderPlan } from './render.js';
import { frameOf, type Judgement, keptFile, withKnownLauncher } from './write.js';

/** A review lifts only the blocks that it can answer, not a person's "BLOCKED (waiting for the vendor)". */
const BLOCKED_FOR_ITS_TEXT = /^BLOCKED \((plan review|plan rejected|executor stopped|perhaps fixed elsewhere)\)$/;

/** Where a plan is in the repository. It is noted before the file is written, so a retry finds the same file. */
export interface Saved {
  id: string;
  path: string;
  sensitive: boolean;
}

/** Puts the draft that the critic approved into the repository. It overwrites nobody's work. */
export async function savePlan(
  context: PlanningContext,
  key: string,
  round: number,
  launcherApproved: boolean,
): Promise<Partial<PlanResult>> {
  if (!readNote<Judgement>(context, noteOf(key, 'judgement', round)).approved) {
    throw new Error(`Draft ${round} of ${key} has not been approved.`);
  }
  const assignment = readAssignment(context, key);
  const proposed = findNote<Draft>(context, noteOf(key, 'draft', round));
  const draft = proposed && (launcherApproved ? proposed : withKnownLauncher(proposed, assignment));
  if (assignment.original) return replace(context, assignment, assignment.original, draft);
  return create(context, assignment, draft as Draft);
}

/** Notes a plan that did not become READY. `onItsMerits` is false if only an agent's failure stood in its way. */
export async function shelvePlan(
  context: PlanningContext,
  key: string,
  onItsMerits: boolean,
): Promise<Partial<PlanResult>> {
  const { fingerprint, title, original } = readAssignment(context, key);
  if (onItsMerits && fingerprint)
    await remember(context, [{ fingerprint, title, fate: 'unplannable', detail: context.record.id }]);
  if (onItsMerits && original && isAsItWas(context, original))
    await markRow(context, original, ({ status }) => (status === 'TODO' ? 'BLOCKED (plan review)' : null));
  return { verdict: 'BLOCKED', kept: existsSync(keptFile(context, key)) ? keptFile(context, key) : null };
}

async function create(context: PlanningContext, assignment: Assignment, draft: Draft): Promise<Partial<PlanResult>> {
  const { key, needs, fingerprint } = assignment;
  const { root } = context.repository;
  const frame = frameOf(context, assignment);
  const dependsOn = [...frame.dependsOn, ...needs.map((other) => readNote<Saved>(context, noteOf(other, 'saved')).id)];
  const sensitive = !!assignment.sensitive || draft.sensitive;
  const { title, priority, effort } = draft;

  const { file } = await addToIndex(context.home, join(root, context.spec.folder), () => {
    const earlier = findNote<Saved>(context, noteOf(key, 'saved'));
    const isWritten = earlier && existsSync(join(root, earlier.path));
    const id = isWritten ? earlier.id : nextNumber(context);
    const file = fileNameOf(id, title);
    const path = join(context.spec.folder, file);
    keepNote(context, noteOf(key, 'saved'), { id, path, sensitive } satisfies Saved);
    if (!isWritten && !writeOnce(join(root, path), renderPlan(draft, { ...frame, id, dependsOn }), 0o644)) {
      throw new Error(`${path} appeared while it was being saved. Move it away.`);
    }
    return { id, file, title, priority, effort, dependsOn };
  });
  const path = join(context.spec.folder, file);
  if (fingerprint) await remember(context, [{ fingerprint, title, fate: 'planned', detail: path }]);
  return { verdict: 'READY', path, title: oneLine(title, 100) };
}

/** With no draft, the plan was approved as it stands. */
async function replace(
  context: PlanningContext,
  assignment: Assignment,
  original: PlanFile,
  draft: Draft | null,
): Promise<Partial<PlanResult>> {
  const { key } = assignment;
  const file = resolve(context.repository.root, original.path);
  const text = draft ? renderPlan(draft, frameOf(context, assignment)) : original.text;
  const backup = context.record.path(`${noteOf(key, 'original')}.md`);

  if (isAsItWas(context, original) && draft) {
    const bytes = readFileSync(file);
    writeAtomically(backup, bytes);
    writeAtomically(realpathSync(file), encodeLike(bytes, text), statSync(file).mode & 0o777);
  } else if (textNow(context, original) !== text) {
    if (draft) writeAtomically(keptFile(context, key), text);
    const detail = 'The file was edited during the review, so it is left as it is.';
    return { verdict: 'BLOCKED', detail, kept: draft && keptFile(context, key) };
  }
  const saved: Saved = { id: original.plan.id, path: original.path, sensitive: !!draft?.sensitive };
  keepNote(context, noteOf(key, 'saved'), saved);
  await markRow(context, original, ({ cell }) => (BLOCKED_FOR_ITS_TEXT.test(ownPartOf(cell)) ? 'TODO' : null));
  if (!draft) return { verdict: 'READY', detail: 'It needed no change.', kept: null };
  return {
    verdict: 'READY',
    detail: 'It was rewritten.',
    kept: backup,
    diff: await keepDiff(context, key, original, text),
  };
}

/** Of the two texts as they read, whatever the file's encoding and line ends. */
async function keepDiff(context: PlanningContext, key: string, original: PlanFile, text: string): Promise<string> {
  const fileOf = (name: string): string => context.record.path(noteOf(key, name));
  writeAtomically(fileOf('before.md'), original.text);
  writeAtomically(fileOf('after.md'), text);
  const patch = await patchOfFile(context.repository, fileOf('before.md'), fileOf('after.md'), original.path);
  writeAtomically(fileOf('review.diff'), patch);
  return fileOf('review.diff');
}

function isAsItWas(context: PlanningContext, original: PlanFile): boolean {
  return textNow(context, original) === original.text;
}

function textNow({ repository: { root } }: PlanningContext, { path }: PlanFile): string {
  return new Backlog(root, null).read(resolve(root, path)).text;
}

function markRow(
  { home, repository }: PlanningContext,
  { path, plan }: PlanFile,
  decide: (row: IndexRow) => string | null,
): Promise<void> {
  const folder = dirname(resolve(repository.root, path));
  return updateIndex(home, folder, plan.id, decide);
}

/** A name such as `007-summary.md` would be taken for a plan's by-product. */
function fileNameOf(id: string, title: string): string {
  const wholeWords = /^(.{1,48})(?:-|$)/.exec(slug(title, 200))?.[1];
  const name = `${id}-${wholeWords ?? 'plan'}.md`;
  return planIdOf(name) === id ? name : name.replace(/\.md$/, '-plan.md');
}
