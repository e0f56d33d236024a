/** Each person's share, in whole cents. */
exports.splitBill = (totalCents, people) => {
  if (!Number.isInteger(people) || people < 1) throw new RangeError('A bill needs at least one person.');
  return Array(people).fill(Math.round(totalCents / people));
};
