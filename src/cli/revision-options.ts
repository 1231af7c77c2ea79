import { type Command, Option } from 'commander';
import { repeated } from './values.ts';

export function withRevisionOptions(command: Command): Command {
  return command
    .addOption(new Option('--revision <revision>', 'a revision other than the target').conflicts('revisions'))
    .option('--revisions <revision>', 'the same for one of several sources (repeatable)', repeated)
    .addOption(
      new Option('--source-positions <number>', 'the source of each --revisions, counted from 1')
        .argParser(repeated)
        .conflicts('sourceNames'),
    )
    .option('--source-names <name>', 'the source of each --revisions, by name', repeated);
}
