/** Options for an `LRUCache` of this many entries. With `max`, it would take the memory for all of them at its start. */
export function upTo(entries: number): { readonly maxSize: number; readonly sizeCalculation: () => number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}
