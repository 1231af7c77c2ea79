/** An error in the user's input. A retry cannot fix it, and its message is shown without a stack trace. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Removes the credentials from every URL in a text. The user in `ssh://git@host` is not secret, and is kept.
 */
export function hideUrlCredentials(text: string): string {
  const hide = (whole: string, scheme: string, user: string): string =>
    scheme.toLowerCase() === 'ssh://' && !user.includes(':') ? whole : scheme;
  // In prose, a URL ends at a space or a quotation mark. A text that starts with a URL may be a field's whole
  // value, whose password can contain those characters.
  return text
    .replace(/^( *[a-z][a-z0-9+.-]{0,30}:\/\/)([^\s/:]*:[^\s/][^\n/]*)@/i, hide)
    .replace(/\b([a-z][a-z0-9+.-]{0,30}:\/\/)([^\s/"]*)@/gi, hide);
}
