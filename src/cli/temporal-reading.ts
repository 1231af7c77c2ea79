import type { Client } from '@temporalio/client';
import type { TemporalOptions } from '../worker/temporal/client.ts';

const TIMEOUT_MS = 15_000;

/**
 * Runs a read against Temporal with a time limit, and adds the address to any error. The client is imported here
 * because it is slow to load.
 */
export async function readTemporal<Result>(
  options: TemporalOptions,
  read: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { connectTemporal, namespaceId, temporalMessage } = await import('../worker/temporal/client.ts');
  const client = connectTemporal(options);
  try {
    await namespaceId(client);
    return await client.withDeadline(Date.now() + TIMEOUT_MS, () => read(client));
  } catch (error) {
    const cause = temporalMessage(error).replace(/^\d+ [A-Z_]+: |\.? Resolution note:.*$/g, '');
    throw new Error(`Temporal at ${options.temporalAddress}: ${cause}`, { cause: error });
  } finally {
    await client.connection.close();
  }
}
