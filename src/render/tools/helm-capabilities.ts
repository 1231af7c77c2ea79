import { splitApiVersion } from '../../model/object.ts';
import type { Context } from './context.ts';
import { chartFiles } from './helm-files.ts';

/**
 * Throws if a chart may check `.Capabilities.APIVersions` for an aggregated API whose kinds are unknown. The check
 * would be false, and the chart would leave out resources that are deployed. A chart that never mentions the API's
 * group, in its files or in `more`, cannot make that check, and so still renders.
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
