/** A plan to copy. It has no number, so no batch runs it. */
export function examplePlan(commit: string | null, gate = 'npm test'): string {
  return `# Say in one line what changes

Copy this file to \`001-short-name.md\`, replace its text, and see how Improve reads it with \`improve check\`.
The executor knows nothing but the plan and the repository.

## Status

- **Priority**: P2
- **Depends on**: none
- **Lane**: standard
${commit ? `- **Planned at**: commit \`${commit.slice(0, 10)}\`\n` : ''}
## Why

What is wrong today, where in the code, and what will be true afterwards.

## Scope

**In scope**:

- \`src/greeting.js\` (create)
- \`test/greeting.test.js\` (create)

**Out of scope**: everything else. A changed file that is not listed above fails the run, unless the executor declares it and a reviewer accepts it.

## Steps

1. Add the test, and see it fail.
2. Make it pass.

## Done criteria

- [ ] \`${gate}\` exits 0
- [ ] \`grep -n "TODO" src/greeting.js\` returns no matches
- [ ] A criterion in prose, like this one, is judged by a reviewer and listed for you

## STOP conditions

- The code is not as this plan describes it.
- The change needs a file outside the scope.
`;
}
