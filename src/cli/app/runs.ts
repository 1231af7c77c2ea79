import { type Command, InvalidArgumentError } from 'commander';
import type { Application } from '../../model/application.ts';
import { refOf } from '../../operate/apps.ts';
import { recentPollers } from '../../worker/temporal/pollers.ts';
import type { Chapter } from '../../operate/why/story.ts';
import type { Runs } from '../../ui/api.ts';
import type { TemporalOptions } from '../../worker/temporal/client.ts';
import { setting } from '../options.ts';
import { addTemporalOptions } from '../temporal-options.ts';
import { readTemporal } from '../temporal-reading.ts';

export interface StoryOptions extends TemporalOptions {
  readonly temporalUi?: string | undefined;
}

function webAddress(value: string): string {
  if (value === '' || (/^https?:\/\//.test(value) && URL.canParse(value))) return value.replace(/\/$/, '');
  throw new InvalidArgumentError('It must be a URL such as http://localhost:8233.');
}

/**
 * A link to the run in Temporal's UI. Without `--temporal-ui`, it assumes a local development server, whose UI
 * port is the frontend's plus 1000.
 */
function linkTo({ workflowId, runId }: Chapter, options: StoryOptions): string | undefined {
  const [, host, port] = /^(localhost|127\.0\.0\.1):(\d+)$/.exec(options.temporalAddress) ?? [];
  const ui = options.temporalUi || (host && `http://${host}:${Number(port) + 1000}`);
  const [namespace, id] = [options.temporalNamespace, workflowId].map(encodeURIComponent);
  return ui && `${ui}/namespaces/${namespace}/workflows/${id}/${runId}/history`;
}

/** Adds the flags of `StoryOptions`. */
export function withStoryOptions(command: Command): Command {
  return addTemporalOptions(command).addOption(
    setting('--temporal-ui <url>', "Temporal's web UI, for links").argParser(webAddress),
  );
}

/** Reads an app's latest workflow runs, and checks that a worker is polling their task queue. */
export async function readRuns(app: Application, options: StoryOptions, most: number): Promise<Runs> {
  const { readStory } = await import('../../operate/why/story.ts');
  return readTemporal(options, async (client) => {
    const chapters = await readStory(client, refOf(app), most);
    const story = chapters.map((chapter) => ({ ...chapter, url: linkTo(chapter, options) }));
    const queue = story.at(-1)?.taskQueue;
    return queue && (await recentPollers(client, queue)).length === 0
      ? { story, idleQueue: queue }
      : { story };
  });
}
