// The last look at a commit before it leaves this machine.

import { secretPrints } from '../../base/known-secrets.js';
import { redactFor, safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import { commandFor } from '../../model/moves.js';
import type { Landed } from '../../model/status/landing.js';
import { type Added, addedSecrets, addedTokens, type Known } from '../../system/git/added-secrets.js';
import { refreshIncludedFiles } from '../../system/git/included.js';
import { RunRecord } from '../../system/store/records.js';
import type { Member } from '../../work/combine/members.js';
import { type Consent, tokenQuestion } from './consent.js';
import type { LandingContext } from './spec.js';

const MAX_NAMED = 10;

/** Null if the commit may go. `onRemote` are commits that the remote has already, and the first is its parent. */
export async function whySecretsStopIt(
  context: LandingContext,
  consent: Consent,
  member: Member,
  { commit, onRemote }: { commit: string; onRemote: Known },
): Promise<Partial<Landed> | null> {
  const { repository } = context;
  const source = { ...context, record: new RunRecord(context.home, member.run) };
  const placeOf = ({ path, line }: Added<unknown>): string => {
    const name = oneLine(redactFor(source, path));
    return line === null ? `the name of ${name}` : `${name}:${line}`;
  };

  // Its round looked too, but a value may have become a secret since, or be in an unpushed commit of the base.
  await refreshIncludedFiles(repository);
  const [leak] = await addedSecrets(repository, onRemote, commit, secretPrints(source));
  if (leak) {
    const harmless = `If it is harmless, push a commit of your own that has it to ${context.spec.onto}, and land again.`;
    const wayOn = `To have it taken out, run: ${commandFor('amend', member.run)} "Take out that value"`;
    const detail = `${placeOf(leak)} holds the value of ${leak.print.name}. A secret is never pushed. ${harmless} ${wayOn}`;
    return { state: 'refused', detail: safeText(source, detail) };
  }

  const tokens = await addedTokens(repository, onRemote, commit);
  const unanswered = tokens.filter(({ print }) => !consent.has(tokenQuestion(source.record, print.digest)));
  if (!unanswered.length) return null;
  const named = unanswered.slice(0, MAX_NAMED).map((token) => `${placeOf(token)} (${token.print.type})`);
  const more = unanswered.length > MAX_NAMED ? ` and ${unanswered.length - MAX_NAMED} more` : '';
  return { state: 'sensitive', detail: `it adds what looks like a credential, in ${named.join(', ')}${more}` };
}
