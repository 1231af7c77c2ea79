import { HIDDEN } from '../../messages/hide-values.ts';
import { redactLine } from './redact.ts';
import type { Context } from './context.ts';
import { confidentialInStage } from './kustomize-secrets.ts';
import type { Stage } from './kustomize-stage.ts';

/**
 * The part of an error in which Kustomize prints a value. It is always hidden, because a plugin or a chart may have
 * generated the value, so that it is not among those that we know to redact.
 */
const ECHO =
  /(?<=literal sources? |utf8 bytes:? |execution error at \([^)]{0,300}\): |error calling \w{1,40}: |in object: |for value |[pP]atch: ).*/;

const PLUGIN_CONFIG = / with config: `\n[^]*?\n`/;

/** Kustomize's error, with paths relative to the repository's root, and redacted if `discreet` is set. */
export function describeKustomizeError({ job }: Context, stage: Stage, stderr: string): string {
  const error = stderr
    .slice(Math.max(stderr.search(/^Error: /m), 0))
    .replace(/^Error: /, '')
    .replaceAll(`${stage.folder}/repository/`, './')
    .replaceAll(`${stage.folder}/repository`, '.')
    .replaceAll(`${stage.folder}/`, './')
    .trim();
  if (!job.options.discreet) return error;
  const isName = (text: string): boolean => stage.names.has(text) || /^\.(?:\/[\w./@-]*)?$/.test(text);
  const [first = ''] = error
    .replace(PLUGIN_CONFIG, (config) => ` ${/^path: (.*)$/m.exec(config)?.[1] ?? ''}`.trimEnd())
    .replace(/^map\[string\]interface \{\}\(nil\): /, '')
    // Kustomize puts the innermost cause in quotes. Remove them, or the whole cause would be redacted.
    .replaceAll(/accumulation err='|(?<=\S)'(?=: (?:recursed|must|evalsymlink))/g, '')
    .split('\n');
  const literals = /invalid literal source/.test(first) ? ': a literal must be key=value' : '';
  return redactLine(first.replace(ECHO, HIDDEN), confidentialInStage(stage), isName) + literals;
}
