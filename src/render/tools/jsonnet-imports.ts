import { dirname, isAbsolute } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { isInside, nameIn, readText, realPath } from '../paths.ts';

export interface Import {
  readonly path: string;
  /** Whether the file is Jsonnet, which may import more, and not text or bytes. */
  readonly isCode: boolean;
}

const TOKEN =
  /(?:\/\/|#)[^\n]*|\/\*[^]*?(?:\*\/|$)|@"(?:[^"]|"")*"?|@'(?:[^']|'')*'?|"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\[^])*'?|\|\|\|-?[ \t\r]*\n+(?=([ \t]+))\1[^\n]*\n+(?:\1[^\n]*\n+)*[ \t]*(?:\|\|\|)?|\d+(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|[^\s()]/g;

/** Jsonnet allows only a literal after `import`, so reading the text finds every file that it can open. */
export function importsIn(code: string, name: string): Import[] {
  const tokens = Array.from(code.matchAll(TOKEN), ([token]) => token).filter(
    (token) => !/^(?:#|\/[/*])/.test(token),
  );
  return tokens.flatMap((token, index) => {
    if (!/^import(?:str|bin)?$/.test(token)) return [];
    const path = /^@?(["'])([^"'\\]*)\1$/.exec(tokens[index + 1] ?? '')?.[2];
    if (path === undefined)
      throw new InputError(`${name}: ${token} must be followed by a plain path in quotes`);
    return [{ path, isCode: token === 'import' }];
  });
}

export interface Snippet {
  readonly code: string;
  readonly name: string;
  readonly dir: string;
}

/** Follows all imports, refuses any that leaves `root`, and gives the code that it came through. */
export function followImports(
  root: string,
  start: readonly Snippet[],
  libraries: readonly string[],
): Snippet[] {
  const snippets = [...start];
  const seen = new Set<string>();
  for (const { code, name, dir } of snippets) {
    for (const { path, isCode } of importsIn(code, name)) {
      // Joined as the system will read it: `link/..` is not the same as nothing.
      const places = [dir, ...libraries.toReversed()].map((folder) => `${folder}/${path}`);
      const place = places.find((each) => realPath(each) !== undefined);
      const real = place === undefined ? undefined : realPath(place);
      if (isAbsolute(path) || path.includes('\0') || (real !== undefined && !isInside(root, real)))
        throw new InputError(`${name}: the import "${path}" is outside the repository`);
      if (place === undefined || real === undefined || !isCode) continue;
      const folder = realPath(dirname(place)) ?? root;
      if (seen.has(`${folder}\0${real}`)) continue;
      seen.add(`${folder}\0${real}`);
      snippets.push({ code: readText(root, real) ?? '', name: nameIn(root, real), dir: folder });
    }
  }
  return snippets;
}
