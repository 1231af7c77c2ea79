import { type Confidential, HIDDEN, hideValues } from '../messages/hide-values.ts';

const LONGEST_MESSAGE = 1000;
/** Standard phrases of the API server. They contain only names, so they are never redacted. */
const OWN_PHRASE =
  /^[\w.-]+ "[^"\s]*" (?:is invalid|is forbidden|not found|already exists)|admission webhook "[^"\s]*" denied the request|ValidatingAdmissionPolicy '[^'\s]*'(?: with binding '[^'\s]*')?|failed calling webhook "[^"\s]*"|Operation cannot be fulfilled on \S+ "[^"\s]*"|User "[^"\s]*" cannot \w+ resource "[^"\s]*" in API group "[^"\s]*"|exceeded quota: .*|already allocated|may not change/g;
/** Matches the text that comes right before a quoted value in the API server's messages. */
const BEFORE_VALUE =
  /(?:Invalid|Unsupported|Duplicate) value: |Not found: |, got |cannot unmarshal number (?=[-\d])|parsing time |cannot parse |must be of type [\w,-]+: |\bmap: |(?=\bmap\[[^\s\]]*:)|(?=\{\\*")|(?=&?\b\w+\.\w+\{)/g;
/** A type name, which the server sometimes prints where a value would be. */
const TYPE_NAME = /^"?(?:string|integer|number|boolean|object|array|null)"?$/;

/** The index at which the Go or JSON value that starts at `start` ends. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '\\') index++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if ('{[('.includes(character)) depth++;
    else if ('}])'.includes(character) && --depth < 0) return index;
    else if (depth === 0 && /^(?:[:,;]?\s(?!\{)|[:,]$)/.test(text.slice(index, index + 3))) return index;
  }
  return text.length;
}

function withoutValues(message: string): string {
  let result = '';
  let position = 0;
  for (const match of message.matchAll(BEFORE_VALUE)) {
    const start = match.index + match[0].length;
    if (match.index < position) continue;
    const end = endOfValue(message, start);
    if (end === start || TYPE_NAME.test(message.slice(start, end))) continue;
    result += message.slice(position, start) + HIDDEN;
    position = end;
  }
  return result + message.slice(position);
}

/**
 * Removes the values from an API server's message, since any of them may come from a Secret or from Helm values. Field
 * paths and reasons stay. The `confidential` values are hidden wherever they appear, because webhooks and policies word
 * their messages freely.
 */
export function redact(message: string, confidential: Confidential = {}): string {
  // The error for a refused Pod update ends in a diff of the whole spec. Drop it.
  const [beforeDiff = ''] = message.split(/\n(?:@@ |\s*core\.\w+\{)/, 1);
  const names = [...(confidential.names ?? []), ...(beforeDiff.match(OWN_PHRASE) ?? [])];
  const text = hideValues(withoutValues(beforeDiff), { ...confidential, names });
  return text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text;
}

/**
 * Whether a message comes from an admission webhook or policy. Those see, and may quote, the whole old and new object.
 */
export function isFromAdmission(message: string): boolean {
  return /denied (?:the )?request/.test(message);
}
