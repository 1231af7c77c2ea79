import { type Client, type Connection, isGrpcServiceError } from '@temporalio/client';
import { SearchAttribute } from '../../model/search-attributes.ts';
import { withinTime } from './client.ts';

/** Values of Temporal's `IndexedValueType` and of gRPC's status codes. */
const KEYWORD = 2;
const INVALID_ARGUMENT = 3;
const PERMISSION_DENIED = 7;

function hasCode(error: unknown, code: number): boolean {
  return isGrpcServiceError(error) && Number(error.code) === code;
}

async function register(client: Client): Promise<void> {
  const { namespace } = client.options;
  const { operatorService } = client.connection as Connection;
  const { customAttributes } = await withinTime(client, () =>
    operatorService.listSearchAttributes({ namespace }),
  );
  const missing = Object.values(SearchAttribute).filter((name) => !(name in customAttributes));
  const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
  if (missing.length > 0)
    await withinTime(client, () => operatorService.addSearchAttributes({ namespace, searchAttributes }));
}

/**
 * Tests for a search attribute with a query, which needs no operator rights and fails if the attribute is
 * unknown.
 */
async function isMissing(client: Client, name: string): Promise<boolean> {
  const request = { namespace: client.options.namespace, query: `${name} = "-"` };
  try {
    await withinTime(client, () => client.workflowService.countWorkflowExecutions(request));
    return false;
  } catch (error) {
    if (hasCode(error, INVALID_ARGUMENT) || hasCode(error, PERMISSION_DENIED))
      return hasCode(error, INVALID_ARGUMENT);
    throw error;
  }
}

/**
 * Registers the search attributes, without which no workflow can start. If the credentials may not register
 * them, as on Temporal Cloud, it only checks that they exist.
 */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  try {
    return await register(client);
  } catch (error) {
    if (!hasCode(error, PERMISSION_DENIED)) throw error;
  }
  const names = Object.values(SearchAttribute);
  const answers = await Promise.all(names.map((name) => isMissing(client, name)));
  const missing = names.filter((_, index) => answers[index]);
  if (missing.length > 0)
    throw new Error(
      `these credentials may not register search attributes: create ${missing.join(', ')} as Keywords in namespace ${client.options.namespace}`,
    );
}
