import { eachOf } from '../../../src/engine/destination/live.ts';
import { configMap } from '../../../test/support/objects.ts';
import { namesOf } from '../sources.ts';
import type { Track } from '../track.ts';
import { workerPeak } from './strain.ts';

/** What ConfigMaps that no app owns add to the worker's memory. */
export async function besideUnmanaged(track: Track, count: number): Promise<void> {
  const before = workerPeak(track);
  const data = { value: 'x'.repeat(200) };
  await track.measure(() =>
    eachOf(namesOf('other', count), (name) =>
      track.client.create(configMap(name, data, { namespace: 'default' })),
    ),
  );
  console.log(`${count} ConfigMaps of others: worker from ${before} to ${workerPeak(track)}`);
}
