import type { Answer, Call } from '../command.js';

export default async function candidate({ improve, args: [worktree = ''] }: Call): Promise<Answer> {
  const { head, tree } = await improve.candidate(worktree);
  return { json: { head, tree }, text: () => `head ${head}\ntree ${tree}` };
}
