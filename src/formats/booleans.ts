/**
 * Reads a boolean annotation or Secret key as Argo CD does: with Go's `strconv.ParseBool`, and false if it is invalid.
 */
export function isTrueText(text: string | undefined): boolean {
  return /^(?:1|t|true)$/i.test(text ?? '');
}
