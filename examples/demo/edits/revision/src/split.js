/** Each person's share, in whole cents. The first people pay the odd cents. */
exports.splitBill = (totalCents, people) => {
  if (!Number.isInteger(people) || people < 1) throw new RangeError('A bill needs at least one person.');
  const share = Math.floor(totalCents / people);
  return Array.from({ length: people }, (_, index) => share + (index < totalCents - share * people ? 1 : 0));
};
