import { z } from 'zod';
import type { Generator } from '../model/applicationset.ts';
import { InputError } from '../messages/errors.ts';
import { toDict } from '../template/go/values.ts';
import { type Context, type Element, elementsOf } from './context.ts';
import { dictOf, shaped, withValues } from './params.ts';
import { readConfigMap, readSecret } from './references.ts';
import { bodyOf } from './services/answers.ts';
import { type ServiceOptions, withService } from './services/http.ts';

// A response without `parameters` is an error, not an empty result. Null is allowed because Go writes an empty list
// that way.
const answerSchema = z.object({ output: z.object({ parameters: z.array(z.unknown()).nullable() }) });

async function optionsOf(name: string, context: Context): Promise<ServiceOptions> {
  const config = await readConfigMap(context, name);
  const [, secretName = 'argocd-secret', key] = /^\$(?:([^:]+):)?([^:]+)$/.exec(config.need('token')) ?? [];
  if (key === undefined) {
    throw new InputError(`ConfigMap ${name}: token must name a Secret's key, as $key or $secret:key`);
  }
  const seconds = config.get('requestTimeout') ?? '0';
  if (!/^\d{1,4}$/.test(seconds))
    throw new InputError(`ConfigMap ${name}: requestTimeout must be a number of seconds`);
  return {
    base: config.need('baseUrl'),
    headers: { authorization: `Bearer ${(await readSecret(context, secretName)).need(key)}` },
    timeoutMs: Number(seconds) * 1000 || undefined,
  };
}

export async function generatePlugin(
  generator: NonNullable<Generator['plugin']>,
  context: Context,
): Promise<Element[]> {
  const { name } = generator.configMapRef;
  const parameters = generator.input?.parameters;
  const body = { applicationSetName: context.set.metadata.name, input: { parameters } };
  const { output } = await context.once(['plugin', name, parameters], async () =>
    withService(context, await optionsOf(name, context), async (service) =>
      bodyOf(await service({ segments: ['api', 'v1', 'getparams.execute'], body }), answerSchema),
    ),
  );
  const input = shaped(context, toDict({ generator: { input: { parameters: parameters ?? {} } } }));
  return elementsOf(
    context,
    output.parameters ?? [],
    (_, index) => `parameters[${index}]`,
    (item) => withValues(context, new Map([...shaped(context, dictOf(item)), ...input]), generator.values),
  );
}
