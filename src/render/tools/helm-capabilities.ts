import { splitApiVersion } from '../../model/object.ts';
import type { Context } from './context.ts';
import { chartFiles } from './helm-files.ts';

/**
 * While the kinds of an aggregated API are unknown, a chart that asks for one would hear "no" and leave out what
 * is deployed. It cannot ask without naming the API's group, in its files or in `more`, so all others go on.
 */
export async function requireKnownApis(
  { request, source }: Context,
  folder: { readonly root: string; readonly dir: string },
  more: readonly string[] = [],
): Promise<void> {
  const { unknownApis = [] } = request;
  if (unknownApis.length === 0) return;
  const files = await chartFiles(folder.root, folder.dir, () => true);
  const texts = [...files.map(({ content }) => content), ...more, JSON.stringify(source)];
  const mentions = (word: string): boolean => texts.some((text) => text.includes(word));
  const needed = unknownApis.find((api) => mentions(splitApiVersion(api).group));
  if (needed !== undefined && (mentions('APIVersions') || mentions('API_VERSIONS')))
    throw new Error(
      `the API ${needed} is registered but not available, and the source may ask for its kinds`,
    );
}
