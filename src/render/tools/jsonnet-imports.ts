import { dirname, isAbsolute, join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { isInside, nameIn, readText, realPath } from '../../workspace/files/paths.ts';

export interface Import {
  readonly path: string;
  /** Whether the file is Jsonnet, which may import more, and not text or bytes. */
  readonly isCode: boolean;
}

/** Links to folders above them give one file endless names. */
const MOST_FILES = 20_000;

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

/**
 * The file that an import opens, and the folder that its own imports start from. The C++ program leaves `x/..` to the
 * system, which follows a link; the Go program strikes it out, even if there is no `x`. Either may be installed.
 */
function placesOf(path: string, folders: readonly string[]): { real: string; folder: string }[] {
  const readings = [
    { places: folders.map((folder) => `${folder}/${path}`), folderOf: realPath },
    { places: folders.map((folder) => join(folder, path)), folderOf: String },
  ];
  return readings.flatMap(({ places, folderOf }) => {
    const place = places.find((each) => realPath(each) !== undefined);
    const [real, folder] = place === undefined ? [] : [realPath(place), folderOf(dirname(place))];
    return real === undefined || folder === undefined ? [] : [{ real, folder }];
  });
}

/**
 * Follows all imports, refuses any that leaves `root`, and gives the code that it came through. `onTry` hears of each
 * place where a file is looked for.
 */
export function followImports(
  root: string,
  start: readonly Snippet[],
  libraries: readonly string[],
  onTry?: (place: string) => void,
): Snippet[] {
  const snippets = [...start];
  const seen = new Set<string>();
  for (const { code, name, dir } of snippets) {
    for (const { path, isCode } of importsIn(code, name)) {
      const found = placesOf(path, [dir, ...libraries.toReversed()]);
      if (isAbsolute(path) || path.includes('\0') || found.some(({ real }) => !isInside(root, real)))
        throw new InputError(`${name}: the import "${path}" is outside the repository`);
      for (const folder of [dir, ...libraries]) onTry?.(join(folder, path));
      for (const { real } of found) onTry?.(real);
      for (const { real, folder } of isCode ? found : []) {
        if (seen.has(`${folder}\0${real}`)) continue;
        if (seen.add(`${folder}\0${real}`).size > MOST_FILES)
          throw new InputError(`${name}: its imports lead to more than ${MOST_FILES} files`);
        snippets.push({ code: readText(root, real) ?? '', name: nameIn(root, real), dir: folder });
      }
    }
  }
  return snippets;
}
