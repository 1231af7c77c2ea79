import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { hideUrlCredentials, messageOf } from '../messages/errors.ts';
import type { Need } from '../messages/needs.ts';
import { canonicalJson } from '../formats/json.ts';
import { Budget } from '../template/limits.ts';
import { createTemplating, type Templating } from '../template/templating.ts';
import { newBudget } from '../yaml/budget.ts';
import { fillTemplate, toApplication } from './application.ts';
import { checkElementCount, type Context, type Element } from './context.ts';
import { requeueAfterMs } from './requeue.ts';
import { kindsOf, runGenerator } from './run.ts';
import { mergeTemplates } from './template-merge.ts';
import type { Expansion, ExpansionProblem, GeneratorSources } from './types.ts';

const MOST_VALUES = 10_000_000;
const MOST_PROBLEMS = 100;
const LONGEST_MESSAGE = 1000;
const LONGEST_TURN_MS = 20;

type Report = (stage: ExpansionProblem['stage'], message: string, need?: Need) => void;

interface Candidate extends Element {
  readonly template: unknown;
}

interface GeneratedApp {
  readonly app: Application;
  readonly origin: string;
}

function contextOf(
  set: ApplicationSet,
  sources: GeneratorSources,
  templating: Templating,
  report: Report,
): Context {
  const reads = new Map<string, Promise<unknown>>();
  function once<T>(key: readonly unknown[], read: () => T | Promise<T>): Promise<T> {
    const id = canonicalJson(key);
    if (!reads.has(id)) reads.set(id, Promise.resolve().then(read));
    return reads.get(id) as Promise<T>;
  }
  return {
    set,
    sources,
    templating,
    once,
    path: [],
    room: new Budget(
      MOST_VALUES,
      `the parameters hold more than ${MOST_VALUES} values; split the ApplicationSet`,
    ),
    yamlBudget: newBudget(),
    revisions: [],
    waitsMs: [],
    report: (path, message, need) => report('generate', `${z.core.toDotPath([...path])}: ${message}`, need),
  };
}

async function generateAll(outer: Context): Promise<Candidate[]> {
  const { generators, template: base } = outer.set.spec;
  const candidates: Candidate[] = [];
  for (const [index, generator] of generators.entries()) {
    const context = { ...outer, path: ['spec', 'generators', index] };
    for (const kind of kindsOf(generator, context)) {
      const template = mergeTemplates(base, generator[kind]?.template);
      for (const { params, origin } of await runGenerator(generator, kind, context)) {
        candidates.push({ params, template, origin: `spec.generators[${index}].${kind}: ${origin}` });
      }
      checkElementCount(candidates.length);
    }
  }
  return candidates;
}

async function renderAll(
  candidates: readonly Candidate[],
  context: Context,
  report: Report,
): Promise<GeneratedApp[]> {
  const generated: GeneratedApp[] = [];
  let turnStart = performance.now();
  for (const { template, params, origin } of candidates) {
    // Yield to the event loop, so that a large set does not block heartbeats and other sets.
    if (performance.now() - turnStart > LONGEST_TURN_MS) {
      await setImmediate(undefined, { signal: context.sources.signal });
      turnStart = performance.now();
    }
    let stage: ExpansionProblem['stage'] = 'template';
    try {
      const draft = fillTemplate(template, params, context);
      stage = 'validate';
      generated.push({ app: toApplication(draft, context.set), origin });
    } catch (error) {
      report(stage, `${origin}: ${messageOf(error)}`);
    }
  }
  return generated;
}

/** Drops every app whose name is generated more than once. Keeping the first would depend on an arbitrary order. */
function withoutDuplicates(
  generated: readonly GeneratedApp[],
  set: ApplicationSet,
  report: Report,
): Application[] {
  const origins = new Map<string, string>();
  const duplicates = new Set<string>();
  for (const { app, origin } of generated) {
    const { name } = app.metadata;
    const first = origins.get(name);
    origins.set(name, origin);
    if (first === undefined || duplicates.has(name)) continue;
    duplicates.add(name);
    report(
      'validate',
      `ApplicationSet ${set.metadata.name} contains applications with duplicate name: ${name} (from ${first}, and ${origin})`,
    );
  }
  return generated.map(({ app }) => app).filter(({ metadata }) => !duplicates.has(metadata.name));
}

/** Runs a set's generators, and renders its template for each element. */
export async function expandApplicationSet(
  set: ApplicationSet,
  sources: GeneratorSources,
): Promise<Expansion> {
  const problems = new Map<string, ExpansionProblem>();
  const report: Report = (stage, text, need) => {
    const full = problems.size >= MOST_PROBLEMS;
    const message = full
      ? 'further problems are left out'
      : hideUrlCredentials(text).slice(0, LONGEST_MESSAGE);
    problems.set(message, { stage, message, ...(need && { need }) });
  };
  let context: Context | undefined;
  let applications: Application[] = [];
  try {
    context = contextOf(set, sources, createTemplating(set.spec), report);
    applications = withoutDuplicates(
      await renderAll(await generateAll(context), context, report),
      set,
      report,
    );
  } catch (error) {
    report(context === undefined ? 'template' : 'generate', messageOf(error));
  }
  sources.signal?.throwIfAborted();
  return {
    applications,
    problems: [...problems.values()],
    revisions: context?.revisions ?? [],
    requeueAfterMs: context?.waitsMs.length
      ? Math.max(...context.waitsMs)
      : requeueAfterMs(set.spec.generators, sources.requeueAfterMs),
  };
}
