// Why a criterion goes to the advisor pass, where the cause lies in its words. Its command's are in unfit.ts.

export const NOT_A_COMMAND = 'It is a statement to judge, not a command to run.';
export const UNCLEAR = 'Code cannot tell from the wording what the command should print or return.';
export const CONDITIONAL = 'It comes with a condition, an exception or a setting that a gate does not have.';
export const ONLY_IN_PART = 'Its command is a gate; the rest of it needs judgement.';
export const NOT_DECLARED = 'The plan declares its gates, and this is not among them.';
