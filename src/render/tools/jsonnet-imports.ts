import { dirname, isAbsolute, join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { isInside, nameIn, readText, realPath } from '../../workspace/files/paths.ts';

export interface Import {
  readonly path: string;
  /** True for `import`, whose file is Jsonnet and may import more. False for `importstr` and `importbin`. */
  readonly isCode: boolean;
}

/** A limit is needed because a link to a parent folder gives one file endlessly many paths. */
const MOST_FILES = 20_000;

const TOKEN =
  /(?:\/\/|#)[^\n]*|\/\*[^]*?(?:\*\/|$)|@"(?:[^"]|"")*"?|@'(?:[^']|'')*'?|"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\[^])*'?|\|\|\|-?[ \t\r]*\n+(?=([ \t]+))\1[^\n]*\n+(?:\1[^\n]*\n+)*[ \t]*(?:\|\|\|)?|\d+(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|[^\s()]/g;

/** Jsonnet allows only a string literal after `import`, so scanning the text finds every file that it can open. */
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
 * The file that an import opens, and the folder that its own imports are relative to. There may be two answers, because
 * either Jsonnet implementation may be installed: the C++ one lets the system resolve `x/..`, which follows a link,
 * while the Go one removes it from the path, even if `x` does not exist.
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
 * Follows all imports, throws if one leads outside `root`, and returns all the code that it read. `onTry` is called
 * with each path at which an import is looked for.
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
