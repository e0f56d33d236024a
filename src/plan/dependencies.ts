import { idKey, uniqueIds } from './ids.js';
import { plainText } from './markdown/prose.js';

export interface Dependencies {
  dependsOn: string[];
  runsAfter: string[];
}

const NONE = /^(?:(?:none|nothing|no|n\/a|nenhuma?|ninguno|žádné|nic|independent)(?!\p{L})|[-—–]+(?! ?\d)|无|なし)/iu;
const SOFT =
  /\b(?:soft|recommend|prefer|optional|ideally|nice to have|best (?:after|if)|benefits? from|easier|not (?:strictly )?required|not a hard|non-?blocking|recomendad|opcional)|建议|可选/i;
/** What follows these words is about other plans, not about what this one needs. */
const REVERSED =
  /\b(?:blocks|unblocks|before|enables|required by|followed by|independent of|conflicts? with|parallel|supersedes|related|see also|coordinate|overlaps?|but not|not on)\b/i;
const ORDER_HINT =
  /\b(?:land|run|execute|do|best|ideally|prefer\w*|recommend\w*|sequence)\b[^.;()]{0,30}?\bafter ([^.;()]*)/gi;
const PLAN_FILE = /(?<![\w./-])(?:[\w.-]+\/)*(\d{1,6}[a-z]?)-[a-z*][\w*.-]*(?<!\.)/gi;
const ID = /(?<![\w.#@/-]|[a-z]-)(\d{1,4}[a-z]?)(?: ?(?:[-–]|\.{2,3}|to|through) ?(\d{1,4}))?(?![\w%]|[.-]\d)/g;
const LONGEST_RANGE = 200;

/** Reads the value of "Depends on", in a plan or in the index. */
export function readDependencies(source: string): Dependencies {
  const text = plainText(source.slice(0, 2000))
    .replace(/\b\d{4}-\d{2}-\d{2}\b/g, '')
    .replace(PLAN_FILE, '$1')
    .replace(/(\d)\/(?=\d)/g, '$1, ')
    .replace(/\b(plans?)[/ -]#?(?=\d)/gi, '$1 ');
  const hard: string[] = [];
  const soft = [...text.matchAll(ORDER_HINT)].flatMap(([, named = '']) => idsIn(named));
  // Notes in parentheses often name other plans, so all that is kept of one is whether it says "soft".
  const bare = text.replace(/[(（]([^)）]*)[)）]?/g, (_, note: string) => noteAs(note));
  const [main = '', ...remarks] = bare.split(/[;；。]|\. /);
  for (const [at, sentence] of [main, ...remarks].entries()) {
    const [needed = '', ...comments] = (sentence.split(REVERSED)[0] ?? '').trim().split(/ [—–-]+ /);
    if (NONE.test(needed)) continue;
    const isList =
      at === 0 || /^(?:and |also |hard:? |requires |needs )?(?:plans? )?\d+[a-z]?(?:$|,| and | +[<§])/i.test(needed);
    const allSoft = SOFT.test(needed.split(/\d/)[0] ?? '') || (SOFT.test(comments.join(' ')) && !needed.includes('§'));
    for (const group of needed.split(
      /(?<=[§>]|recommended|optional) ?(?:,|and\b|\+)|,(?= ?\D{0,12}(?:soft|ideally|prefer|optional))/i,
    )) {
      sortGroup(group, allSoft ? soft : isList ? hard : [], soft);
    }
  }
  const required = new Set(hard.map(idKey));
  return { dependsOn: uniqueIds(hard), runsAfter: uniqueIds(soft).filter((id) => !required.has(idKey(id))) };
}

/** "<soft>" for a note that makes its plan optional, and "§" for any other. */
function noteAs(note: string): string {
  return SOFT.test(note) && !/^hard\b/i.test(note)
    ? /\b(?:both|all)\b/i.test(note)
      ? ' <all soft>'
      : ' <soft>'
    : ' §';
}

/** In "001, 003 (soft)" the note is about the last plan; in "soft: 001, 003" about all. */
function sortGroup(group: string, usual: string[], soft: string[]): void {
  const leadsSoft = SOFT.test(group.split(/\d/)[0] ?? '') || group.includes('<all soft>');
  for (const item of group.split(/[,，、]/)) (leadsSoft || SOFT.test(item) ? soft : usual).push(...idsIn(item));
}

function idsIn(text: string): string[] {
  return [...text.matchAll(ID)].flatMap(({ 1: first = '', 2: last, index }) => {
    // "React 19" and "step 2" are not plans: an unpadded number counts only where a list of plans would have it.
    const isPlan =
      first.startsWith('0') || /(?:^|\bplan\w* |\d (?:and|&|\+) )$/i.test(text.slice(0, index).trimStart());
    const isMidSentence =
      first.length === 3 && /\b(?:and|after|on|requires|needs|then|hard:?|soft:?) $/i.test(text.slice(0, index));
    return isPlan || isMidSentence ? expandRange(first, last) : [];
  });
}

export function expandRange(first: string, last: string | undefined): string[] {
  const length = Number(last) - Number(first) + 1;
  if (!(length > 1 && length <= LONGEST_RANGE)) return [first];
  return Array.from({ length }, (_, at) => String(Number(first) + at).padStart(first.length, '0'));
}
