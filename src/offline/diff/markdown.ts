import { describeKey } from '../../model/object.ts';
import { oneLine } from '../../messages/printable.ts';
import { countOf as amount } from '../../messages/phrases.ts';
import { someOf } from '../../state/conditions.ts';
import { describeProblem, isFault } from '../problem.ts';
import { describeGap, type Gap } from '../output/unchecked.ts';
import type { AppChange } from './app-change.ts';
import type { Comparison } from './apps.ts';
import type { Trigger } from './deletions.ts';
import { countOf, summaryOf } from './text.ts';

/** Space reserved for the note about omitted sections. */
const RESERVE = 200;
const MOST_NAMES = 50;
const TRIGGERS: Readonly<Record<Trigger, string>> = {
  'automatic prune': 'pruned automatically',
  'manual prune': 'pruned by the next sync that prunes',
  'deletion of the app': 'deleted with the app',
};

/** A section of the comment. If not all fit, those with the lowest rank are kept. */
interface Part {
  readonly rank: number;
  readonly text: string;
}

/** A fence longer than any run of backticks in the text, so that the text cannot close it. */
function ticksAround(text: string, fewest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(fewest, longest + 1));
}

function codeSpan(text: string): string {
  const ticks = ticksAround(text, 1);
  const padding = text.includes('`') ? ' ' : '';
  return `${ticks}${padding}${oneLine(text)}${padding}${ticks}`;
}

function codeBlock(language: string, lines: readonly string[]): string {
  const text = lines.join('\n');
  const ticks = ticksAround(text, 3);
  return `${ticks}${language}\n${text}\n${ticks}\n\n`;
}

function heading({ name, change, notes, resources }: AppChange): string {
  const counts = (['added', 'changed', 'removed'] as const).map(
    (each) => `${countOf(resources, each)} ${each}`,
  );
  const remarks = notes.length === 0 ? '' : codeBlock('text', notes.map(oneLine));
  return `### ${codeSpan(name)}: ${change}\n\n${remarks}Resources: ${counts.join(', ')}\n\n`;
}

function deletionParts({ apps }: Comparison): Part[] {
  const removed = apps.filter(({ change }) => change === 'removed');
  const resources = apps.flatMap(({ name, deletions = [] }) =>
    deletions.map(
      (each) => `- ${codeSpan(describeKey(each))} of ${codeSpan(name)}, ${TRIGGERS[each.trigger]}\n`,
    ),
  );
  const counts = [
    removed.length > 0 && amount(removed.length, 'Application'),
    resources.length > 0 && amount(resources.length, 'resource'),
  ];
  if (removed.length + resources.length === 0) return [];
  return [
    { rank: 0, text: `## Would delete ${counts.filter(Boolean).join(' and ')}\n\n` },
    ...removed.map(({ name }) => ({ rank: 2, text: `- Application ${codeSpan(name)}\n` })),
    ...resources.map((text) => ({ rank: 3, text })),
    { rank: 0, text: '\n' },
  ];
}

/**
 * A pull request comment of at most `longest` characters. Errors, unchecked apps and deletions get space first,
 * and large diffs last.
 */
export function formatMarkdown(comparison: Comparison, longest: number, gaps: readonly Gap[] = []): string {
  const errors = comparison.problems.filter(isFault).map(describeProblem);
  const unchecked = gaps.map((gap) => oneLine(describeGap(gap, someOf(gap.names, MOST_NAMES))));
  const parts: Part[] = [
    ...deletionParts(comparison),
    { rank: 0, text: `## ${summaryOf(comparison)}\n\n` },
    ...(errors.length === 0
      ? []
      : [{ rank: 0, text: `**Errors: ${errors.length}. This diff is incomplete.**\n\n` }]),
    ...errors.map((error) => ({ rank: 1, text: codeBlock('text', [error]) })),
    ...(gaps.length === 0
      ? []
      : [{ rank: 1, text: `**Could not be checked here:**\n\n${codeBlock('text', unchecked)}` }]),
    ...comparison.apps.flatMap((app) => [
      { rank: 4, text: heading(app) },
      ...app.resources.map((resource) => {
        const text = `${codeSpan(describeKey(resource))}: ${resource.change}\n\n${codeBlock('diff', resource.diff)}`;
        return { rank: 5 + text.length, text };
      }),
    ]),
  ];
  const fitsWhole = parts.reduce((sum, { text }) => sum + text.length, 0) <= longest;
  let room = fitsWhole ? Infinity : longest - RESERVE;
  const dropped = new Set(
    parts.toSorted((a, b) => a.rank - b.rank).filter(({ text }) => (room -= text.length) < 0),
  );
  const note = `Sections left out to fit a comment: ${dropped.size}. Run \`tiphys diff\` to see everything.\n`;
  return parts.map((part) => (dropped.has(part) ? '' : part.text)).join('') + (dropped.size > 0 ? note : '');
}
