import { type Command, Option } from 'commander';
import { repeated } from './values.ts';

export function withRevisionOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--revision <revision>', 'use this revision instead of targetRevision').conflicts(
        'revisions',
      ),
    )
    .option(
      '--revisions <revision>',
      'as --revision, for one source of a multi-source app (repeatable)',
      repeated,
    )
    .addOption(
      new Option('--source-positions <number>', 'the source of each --revisions, counted from 1')
        .argParser(repeated)
        .conflicts('sourceNames'),
    )
    .option('--source-names <name>', 'the source of each --revisions, by name', repeated);
}
