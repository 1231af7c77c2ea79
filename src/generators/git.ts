import { posix } from 'node:path';
import type { Generator } from '../model/applicationset.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { type SignaturePolicy, signaturePolicyOf } from '../model/signature-policy.ts';
import type { RepositoryRequest } from '../workspace/types.ts';
import { normalizeName } from '../template/functions/names.ts';
import { type Dict, toDict } from '../template/go/values.ts';
import { readDocuments } from '../yaml/read.ts';
import { checkElementCount, type Context, type Element, elementsOf } from './context.ts';
import { type FileText, readTexts, readTree } from './git-tree.ts';
import { dictOf, shaped, withValues } from './params.ts';
import { selectPaths } from './path-patterns.ts';

type GitGenerator = NonNullable<Generator['git']>;
type Commit = RepositoryRequest & { readonly commit: string };

async function policyOf(
  project: string,
  repoURL: string,
  { sources }: Context,
): Promise<SignaturePolicy | undefined> {
  if (project === '') return undefined;
  const found = await sources.readProject(project);
  if (found === undefined && !sources.offline) throw new InputError(`AppProject ${project} does not exist`);
  return found && signaturePolicyOf(found, { repoURL });
}

async function resolveCommit({ repoURL, revision }: GitGenerator, context: Context): Promise<Commit> {
  const { sources, set } = context;
  const { renderer, signal } = sources;
  const project = set.spec.template.spec.project.includes('{{') ? '' : set.spec.template.spec.project;
  const policy = await policyOf(project, repoURL, context);
  const access = await sources.access(project);
  const targetRevision = revision || 'HEAD';
  const commit = await renderer.resolveRevision({ repoURL, targetRevision }, access, signal);
  context.revisions.push({ repoURL, targetRevision, commit });
  const request = { repoURL, access, signal, commit };
  if (policy) await renderer.verifySignature({ ...request, targetRevision, ...policy });
  return request;
}

function pathParams(generator: GitGenerator, context: Context, path: string, filename?: string): Dict {
  const basename = posix.basename(path);
  const names = {
    basename,
    basenameNormalized: normalizeName(basename),
    ...(filename === undefined ? {} : { filename, filenameNormalized: normalizeName(filename) }),
  };
  const segments = path.split('/');
  const prefix = generator.pathParamPrefix;
  if (context.templating.goTemplate) {
    const params = { path: { path, segments, ...names } };
    return toDict(prefix ? { [prefix]: params } : params);
  }
  const key = prefix ? `${prefix}.path` : 'path';
  return new Map([
    [key, path],
    ...Object.entries(names).map(([name, value]): [string, string] => [`${key}.${name}`, value]),
    ...segments.map((segment, index): [string, string] => [`${key}[${index}]`, segment]),
  ]);
}

function fileElements(file: FileText, generator: GitGenerator, context: Context): Element[] {
  const { path } = file;
  let content: unknown;
  try {
    if ('problem' in file) throw new InputError(`${path}: ${file.problem}`);
    content = readDocuments(file.text, path, context.yamlBudget)[0]?.value ?? {};
  } catch (error) {
    context.report(context.path, messageOf(error));
    return [];
  }
  const place = pathParams(generator, context, posix.dirname(path), posix.basename(path));
  return elementsOf(
    context,
    Array.isArray(content) ? content : [content],
    (_, index) => (Array.isArray(content) ? `${path}[${index}]` : path),
    (item) => withValues(context, new Map([...shaped(context, dictOf(item)), ...place]), generator.values),
  );
}

export async function generateGit(generator: GitGenerator, context: Context): Promise<Element[]> {
  const { repoURL, revision, directories = [], files = [] } = generator;
  const { once, sources } = context;
  if (directories.length + files.length === 0) throw new InputError('give directories or files');
  const request = await once(['commit', repoURL, revision || 'HEAD'], () =>
    resolveCommit(generator, context),
  );
  const tree = await once(['tree', repoURL, request.commit], () =>
    sources.renderer.withCheckout(request, readTree),
  );
  if (directories.length > 0) {
    const visible = tree.directories.filter((path) => sources.hiddenDirectories || !/(?:^|\/)\./.test(path));
    return elementsOf(
      context,
      selectPaths(visible, directories, 'directory'),
      (path) => path,
      (path) => withValues(context, pathParams(generator, context, path), generator.values),
    );
  }
  const texts = await once(['files', repoURL, request.commit, files], () => {
    const paths = selectPaths(tree.files, files, sources.newGitFileGlobbing ? 'doublestar' : 'pathspec');
    checkElementCount(paths.length);
    return sources.renderer.withCheckout(request, (dir) => readTexts(dir, paths));
  });
  let count = 0;
  return texts.flatMap((file) => {
    const elements = fileElements(file, generator, context);
    checkElementCount((count += elements.length));
    return elements;
  });
}
