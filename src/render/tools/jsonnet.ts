import { dirname, join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { fromJson } from '../../formats/json.ts';
import type { KubeObject } from '../../model/object.ts';
import { exceededLimit } from '../../yaml/budget.ts';
import { countLines } from '../../yaml/split.ts';
import { substitute } from '../build-environment.ts';
import { manifestsOf } from '../manifests.ts';
import { confined, nameIn, readText } from '../../workspace/files/paths.ts';
import { redactLine, literalStart } from './redact.ts';
import type { Context } from './context.ts';
import { followImports } from './jsonnet-imports.ts';

/** Jsonnet's own runtime errors. Any other comes from the code's `error` or `assert`, and may contain values. */
const NAMES_ONLY =
  /^(?:field does not exist|undefined external variable|couldn't open import|max stack|function (?:parameter|has no)|missing argument|binary operator|unexpected type)/i;

export async function renderJsonnet(context: Context, file: string): Promise<KubeObject[]> {
  const { job, root, dir, env, source, request } = context;
  const name = nameIn(root, file);
  if (!request.settings.enabledTools.jsonnet)
    throw new InputError(`${name} needs Jsonnet, which jsonnet.enable in argocd-cm turns off`);
  const { tlas = [], extVars = [], libs = [] } = source.directory?.jsonnet ?? {};
  const libraries = [
    dir,
    ...libs.flatMap((lib) => confined(root, join(root, lib), `jsonnet.libs "${lib}"`) ?? []),
  ];
  const variables = [
    ...tlas.map((variable) => ({ ...variable, flag: '--tla' })),
    ...extVars.map((variable) => ({ ...variable, flag: '--ext' })),
  ].map((variable) => ({ ...variable, value: substitute(variable.value, env) }));
  for (const variable of variables)
    if (variable.name.includes('='))
      throw new InputError(`the Jsonnet variable "${variable.name}" may not contain "="`);
  const start = [
    { code: readText(root, file) ?? '', name, dir: dirname(file) },
    ...variables.filter(({ code }) => code).map((each) => ({ code: each.value, name: each.name, dir: root })),
  ];
  const snippets = followImports(root, start, libraries);
  const args = [
    ...libraries.flatMap((library) => ['--jpath', library]),
    ...variables.flatMap((each) => [
      `${each.flag}-${each.code ? 'code' : 'str'}`,
      `${each.name}=${each.value}`,
    ]),
    file,
  ];
  const program = await job.options.findProgram('jsonnet');
  const outcome = await job.compute(program, args, { cwd: root, subject: `jsonnet ${name}` });
  if (!outcome.ok) {
    const complaint = outcome.stderr.replaceAll(`${root}/`, '').trim() || outcome.ending;
    const code = snippets.filter((snippet) => snippet.name.endsWith('sonnet')).map((snippet) => snippet.code);
    const values = variables.map(({ value }) => value);
    throw new InputError(
      `${name}: ${job.options.discreet ? redacted(complaint, code.join('\n'), values) : complaint}`,
    );
  }
  const output = outcome.stdout.toString();
  // Jsonnet prints one value per line, so the values can be counted before they are parsed.
  job.budget.values -= countLines(output);
  job.budget.characters -= output.length;
  const exceeded = exceededLimit(job.budget);
  if (exceeded !== undefined) throw new InputError(`${name}: ${exceeded}`);
  const documents = [fromJson(output)].flat().map((value) => ({ value, line: 1 }));
  return manifestsOf(documents, '', name);
}

function redacted(complaint: string, code: string, values: readonly string[]): string {
  const [first = '', ...rest] = complaint.replace(/^(?:TRACE: .*\n)+/, '').split('\n');
  const message = /^RUNTIME ERROR: (.*)/.exec(first)?.[1];
  const place = /^\t(\S+sonnet:[\d(][\d:()-]*)/m.exec(rest.join('\n'))?.[1];
  const cause =
    message === undefined || NAMES_ONLY.test(message)
      ? redactLine(message ?? first, { values })
      : literalStart(message, code);
  return place === undefined ? cause : `${cause} at ${place}`;
}
