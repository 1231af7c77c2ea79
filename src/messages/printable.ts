/** Replaces control characters, so that text from a cluster, a file or a tool cannot control the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ');
}

/** Joins the trimmed lines of a text into one printable line. */
export function oneLine(text: string): string {
  const lines = text.split(/[\n\r\u2028\u2029]/).map((line) => line.trim());
  return printable(lines.filter((line) => line !== '').join(' '));
}
