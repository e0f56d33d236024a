import { Refusal } from '../../base/errors.js';
import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';
import { renderReconciled } from '../render/planning.js';
import { styleFor } from '../render/style.js';

type Flags = PlanningFlags & { dryRun?: boolean; replan?: boolean; split?: string; issues?: boolean };

export default async function reconcile(call: Call<Flags>): Promise<Answer> {
  const { improve } = call;
  const { dryRun = false, replan, split, ...options } = requestFrom(call);
  if ([dryRun, replan, split !== undefined].filter(Boolean).length > 1) {
    throw new Refusal('usage', '--dry-run, --replan and --split exclude each other. Give one.');
  }
  if (split !== undefined) return followRun(call, await improve.split(split, options));
  if (options.issues && !replan) {
    throw new Refusal(
      'usage',
      '--issues needs --replan or --split. To publish a plan, run: improve review-plan --issues PLAN',
    );
  }

  const rows = await improve.reconcile({ dryRun });
  const text = (): string => renderReconciled(rows, dryRun, styleFor(process.stdout));
  const plans = rows.flatMap(({ path, needsReview }) => (path && needsReview ? path : []));
  if (!replan || !plans.length) return { json: { rows, review: null }, text };

  const review = await followRun(call, await improve.reviewPlan({ ...options, plans }));
  return { ...review, json: { rows, review: review.json }, text: () => `${text()}\n\n${review.text()}` };
}
