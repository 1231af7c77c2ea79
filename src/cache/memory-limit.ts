/**
 * Options that limit an `LRUCache` to this many entries. Its `max` option would allocate memory for all of them up
 * front.
 */
export function upTo(entries: number): { readonly maxSize: number; readonly sizeCalculation: () => number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}
