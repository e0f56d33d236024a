import { idKey, uniqueIds } from './ids.js';
import { plainText } from './markdown/prose.js';

export interface Dependencies {
  dependsOn: string[];
  runsAfter: string[];
}

const NONE = /^(?:(?:none|nothing|no|n\/a|nenhuma?|ninguno|žádné|nic|independent)(?!\p{L})|[-—–]+(?! ?\d)|无|なし)/iu;
const SOFT =
  /\b(?:soft|recommend|prefer|optional|ideally|nice[ -]to[ -]have|best |benefits? from|easier|not (?:strictly )?required|not a hard|non-?blocking|recomendad|opcional)|建议|可选/i;
/** Said of one plan, this takes the dependency back. Said of several, it may be about their own order. */
const ANY_ORDER = /\b(?:either|any) order (?:works|is fine)|\bif both are (?:queued|run|selected)/i;
/** What follows these words is about other plans, not about what this one needs. */
const REVERSED =
  /\b(?:blocks|unblocks|before|enables|required by|followed by|independent of|conflicts? with|parallel|supersedes|related|see also|coordinate|overlaps?|but not|not on)\b/i;
/** "Land after 041" asks for an order, wherever it stands. */
const ORDER_HINT = /\b(?:land|run|execute|do|best|ideally|prefer\w*|recommend\w*)\b[^.;()]{0,30}?\bafter ([^.;()]*)/gi;
/** A sentence after the first names dependencies only if it is a list of them. */
const LIST = /^(?:(?:and|also|hard:?|requires|needs|plans?) )*\d+[a-z]?(?:$|,| and | \()/i;
const PLAN_FILE = /(?<![\w./-])(?:[\w.-]+\/)*(\d{1,6}[a-z]?)-[a-z*][\w*.-]*(?<!\.)/gi;
const ID = /(?<![\w.#@/-])(\d{1,4}[a-z]?)(?: ?(?:[-–]|\.{2,3}|to|through) ?(\d{1,4}))?(?![\w%]|[.-]\d)/g;
const LONGEST_RANGE = 200;

/** Reads the value of "Depends on", in a plan or in the index. */
export function readDependencies(source: string): Dependencies {
  const text = withBareIds(plainText(source.slice(0, 2000)));
  const hard: string[] = [];
  const soft = [...text.matchAll(ORDER_HINT)].flatMap(([, named = '']) => idsIn(named));
  for (const [at, sentence] of withNotesReduced(text)
    .split(/[;；。]|\. /)
    .entries()) {
    const [needed = '', ...comments] = (sentence.split(REVERSED)[0] ?? '').trim().split(/ [—–-]+ /);
    if (NONE.test(needed)) continue;
    const remark = comments.join(' ');
    let restIsSoft = needed.includes('(all soft)') || (SOFT.test(remark) && !/\d/.test(remark));
    for (const item of needed.split(/[,，、]|(?<=\)) (?:and|\+) /)) {
      // "soft: 001, 003" speaks for what follows, and "001, 003 (soft)" for one plan.
      restIsSoft ||= SOFT.test(item.split(/\d/)[0] ?? '');
      if (restIsSoft || SOFT.test(item)) soft.push(...idsIn(item));
      else if (at === 0 || LIST.test(needed)) hard.push(...idsIn(item));
    }
  }
  if (ANY_ORDER.test(text) && hard.length === 1) soft.push(...hard.splice(0));
  const required = new Set(hard.map(idKey));
  return { dependsOn: uniqueIds(hard), runsAfter: uniqueIds(soft).filter((id) => !required.has(idKey(id))) };
}

/** The ids from `first` to `last`, padded alike. */
export function expandRange(first: string, last: string | undefined): string[] {
  const length = Number(last) - Number(first) + 1;
  if (!(length > 1 && length <= LONGEST_RANGE)) return [first];
  return Array.from({ length }, (_, at) => String(Number(first) + at).padStart(first.length, '0'));
}

/** File names become "plan 012", and dates go. */
function withBareIds(text: string): string {
  return (
    text
      .replace(/\b\d{4}-\d{2}-\d{2}\b/g, '')
      .replace(PLAN_FILE, 'plan $1')
      // No issue's number has a leading zero.
      .replace(/(?<![\w/])#(?=0\d)/g, '')
      .replace(/(\d)\/(?=\d)/g, '$1, ')
      .replace(/\b(plans?)[/ -]#?(?=\d)/gi, '$1 ')
  );
}

/** A note in parentheses often names other plans, so all that is kept of one is whether it says "soft". */
function withNotesReduced(text: string): string {
  return text.replace(/ ?[(（]([^)）]*)[)）]?/g, (_, note: string) => {
    if (!SOFT.test(note) || /^hard\b/i.test(note)) return ' ()';
    return /\b(?:both|all)\b/i.test(note) ? ' (all soft)' : ' (soft)';
  });
}

/** "React 19" and "2 upstream fixes" are not plans: a number without padding must stand as in a list of plans. */
function idsIn(text: string): string[] {
  return [...text.matchAll(ID)].flatMap(({ 0: whole, 1: first = '', 2: last, index }) => {
    const [before, after] = [text.slice(0, index).trimStart(), text.slice(index + whole.length)];
    const opensItem = /(?:^|(?:\band|&|\+|\bafter|\brequires|\bneeds|:) )$/i.test(before);
    const endsItem = first.length >= 3 || !/^ (?!and\b|recommended|first|must)[a-z]/i.test(after);
    const isPlan = /^0./.test(first) || /\bplan\w* $/i.test(before) || (opensItem && endsItem);
    return isPlan ? expandRange(first, last) : [];
  });
}
