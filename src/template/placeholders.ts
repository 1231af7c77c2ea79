import type { Dict } from './go/values.ts';
import { type Budget, CHARACTERS_PER_STEP, checkLength, TemplateError } from './limits.ts';

function hasTagOnOneLine(source: string): boolean {
  return source
    .split('\n')
    .some((line) => line.includes('{{') && line.includes('}}', line.indexOf('{{') + 2));
}

/** A `{{param}}` template. A name that is not a text parameter stays as it is written. */
export function compilePlaceholders(source: string): (params: Dict, budget: Budget) => string {
  if (!hasTagOnOneLine(source)) return () => source;
  const parts: { readonly text: string; readonly name?: string }[] = [];
  let at = 0;
  for (let open = source.indexOf('{{'); open >= 0; open = source.indexOf('{{', at)) {
    const close = source.indexOf('}}', open + 2);
    if (close < 0) throw new TemplateError('a {{ is never closed');
    const name = source.slice(open + 2, close).trim() || undefined;
    parts.push({ text: source.slice(at, open) }, { text: source.slice(open, close + 2), name });
    at = close + 2;
  }
  parts.push({ text: source.slice(at) });
  return (params, budget) => {
    let output = '';
    for (const { text, name } of parts) {
      const value = name === undefined ? undefined : params.get(name);
      output += typeof value === 'string' ? value : text;
      checkLength(output.length);
    }
    budget.spend(parts.length + output.length / CHARACTERS_PER_STEP);
    return output;
  };
}
