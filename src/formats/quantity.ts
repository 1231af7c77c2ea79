const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+)|([KMGTPE])i|([numkMGTPE]))?$/;
const DECIMAL_SUFFIXES = 'num kMGTPE';
const BINARY_SUFFIXES = ' KMGTPE';

/** A Kubernetes quantity in thousandths, rounded up. 0 if the value is not a quantity. */
export function milliValue(quantity: unknown): number {
  const text = typeof quantity === 'string' || typeof quantity === 'number' ? String(quantity) : '';
  const [, digits, exponent, binary = ' ', decimal = ' '] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return 0;
  const powerOfTen = exponent === undefined ? (DECIMAL_SUFFIXES.indexOf(decimal) - 3) * 3 : Number(exponent);
  // Shift the exponent in the text instead of multiplying, because 1.1 * 1000 is not exactly 1100.
  return Math.ceil(Number(`${digits}e${powerOfTen + 3}`) * 1024 ** BINARY_SUFFIXES.indexOf(binary));
}
