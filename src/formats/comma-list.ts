/** The items between commas, trimmed, without the empty ones. */
export function commaList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}
